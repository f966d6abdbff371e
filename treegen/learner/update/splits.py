"""Updating one test: moving its threshold, its side for missing, or a value's branch."""

from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.dataset import CategoryColumn, Codes, Doubles, NumberColumn
from treegen.learner import tuning
from treegen.learner.kernel.constants import MOST_NAMED
from treegen.learner.trees.thresholds import threshold_between
from treegen.model.tree import Membership, Node, Threshold


def net_gain(saved: Any, affected: Any) -> Any:
    """What is left of the loss saved, beyond chance. `affected` sums the squared changes in loss."""
    return saved - tuning.CHANGE_DOUBT * np.sqrt(affected) - tuning.CHANGE_PENALTY


def adjusted_threshold(
    node: Node, column: NumberColumn, real: Codes, losses: Doubles, weights: Doubles
) -> Node:
    """`losses[b, i]` is the loss in branch b of the column's case i, whatever its weight."""
    test = node.test
    assert isinstance(test, Threshold)
    codes, cases = np.unique(np.append(column.codes, 0), return_inverse=True)
    for_low = np.bincount(cases, np.append(weights * (losses[1] - losses[0]), 0))
    at_stake = np.bincount(cases, np.append(weights * (losses[1] - losses[0]) ** 2, 0))
    if net_gain(for_low[0] if node.fallback else -for_low[0], at_stake[0]) > 0:
        node = node._replace(fallback=1 - node.fallback)
    known = np.unique(real[real > 0])
    if len(known) < 2:
        return node
    # A cut can follow any training value but the last. Each is compared with today's.
    now = column.levels.searchsorted(test.value, "right")
    ends = codes.searchsorted(np.append(known[:-1], now), "right") - 1
    saved, affected = np.cumsum(for_low)[ends], np.cumsum(at_stake)[ends]
    saved, affected = saved[:-1] - saved[-1], abs(affected[:-1] - affected[-1])
    best = int(saved.argmax())
    if net_gain(saved[best], affected[best]) <= 0:
        return node
    low, high = column.levels[known[best : best + 2] - 1].tolist()
    return node._replace(test=replace(test, value=threshold_between(low, high, column.levels)))


def adjusted_groups(node: Node, column: CategoryColumn, losses: Doubles, weights: Doubles) -> Node:
    """Moves each value, new ones too, that is clearly better off in another branch."""
    test = node.test
    assert isinstance(test, Membership)
    codes, cases = np.unique(column.codes, return_inverse=True)
    values = [column.feature.values[code - 1] if code else "" for code in codes.tolist()]
    now = np.array([node.fallback if (b := test.branch(v)) is None else b for v in values])
    by_value = np.array([np.bincount(cases, -weights * each) for each in losses])
    best, each, every = by_value.argmax(axis=0), np.arange(len(codes)), np.arange(len(cases))
    changes = losses[best[cases], every] - losses[now[cases], every]
    affected = np.bincount(cases, weights * changes**2)
    gains = net_gain(by_value[best, each] - by_value[now, each], affected)
    groups = [set(group) for group in test.groups]
    for index in np.flatnonzero((gains > 0) & (codes > 0)).tolist():
        source, target = groups[now[index]], groups[best[index]]
        if source != {values[index]} and len(target) < MOST_NAMED:
            source.discard(values[index])
            # An else branch that names no value takes this one as it is.
            if target:
                target.add(values[index])
    if groups == list(map(set, test.groups)):
        return node
    return node._replace(test=replace(test, groups=tuple(tuple(sorted(g)) for g in groups)))
