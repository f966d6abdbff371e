"""Making a tree's answers monotone, by pooling the leaves that are out of order.

This is isotonic regression on the order that the policy puts on the leaves. It holds over the
whole tree, and leaves alone every leaf that takes part in no violation.
"""

from collections.abc import Callable, Sequence

import numpy as np

from treegen.data.dataset import Dataset
from treegen.learner.answers.evidence import with_leaves
from treegen.learner.answers.numbers import number_tally
from treegen.learner.answers.scores import rounded
from treegen.learner.routing import arrivals
from treegen.model.policy.monotone import ordered_pairs
from treegen.model.tree import Node, Tree
from treegen.prose import decimal


def monotone_scores(tree: Tree, cases: Dataset, positive: str) -> Tree:
    sign = 1 if cases.policy.toward == positive else -1
    pooled = _pooled(
        tree, cases, lambda n: sign * (n.score or 0), lambda x, _: sign * rounded(abs(x))
    )
    return tuple(n._replace(score=abs(pooled[i])) if i in pooled else n for i, n in enumerate(tree))


def monotone_numbers(tree: Tree, cases: Dataset) -> Tree:
    def as_precise(mean: float, members: Sequence[float]) -> float:
        places = next((p for p in range(-20, 20) if all(round(x, p) == x for x in members)), None)
        return mean if places is None else round(mean, places)

    pooled = _pooled(tree, cases, lambda leaf: float(leaf.label or 0), as_precise)
    reached = dict(arrivals(tree, cases.column_named, np.arange(len(cases)))) if pooled else {}

    def label_leaf(position: int, leaf: Node) -> Node:
        if position not in pooled:
            return leaf
        leaf = leaf._replace(label=decimal(pooled[position]))
        if (rows := reached.get(position)) is None:
            return leaf
        tally = number_tally(pooled[position], cases, rows)
        return leaf._replace(tally=tally, reported=tally)

    return with_leaves(tree, label_leaf, cases.classes) if pooled else tree


def monotone_labels(tree: Tree, cases: Dataset) -> Tree:
    """A pool gives the policy's class if its cases, on the whole, favour that class."""
    toward = cases.policy.toward

    def other(leaf: Node) -> str:
        weights = leaf.reported.weights
        return max((c for c in cases.classes if c != toward), key=lambda c: weights.get(c, 0))

    def margin(leaf: Node) -> float:
        weights = leaf.reported.weights
        lead = abs(weights.get(toward or "", 0) - weights.get(other(leaf), 0)) + 1e-9
        return (1 if leaf.label == toward else -1) * lead / (leaf.reported.weight + 1)

    if toward is None or len(cases.classes) < 2:
        return tree
    nodes = list(tree)
    for position, value in _pooled(tree, cases, margin, lambda x, _: x, by_sign=True).items():
        if (value > 0) != (tree[position].label == toward):
            nodes[position] = tree[position]._replace(
                label=toward if value > 0 else other(tree[position])
            )
    return tuple(nodes)


def monotone_by_abstaining(tree: Tree, cases: Dataset, abstain: str | None) -> Tree:
    """A leaf that would stand above a higher one abstains. Pooling would give unsure ones a class."""
    nodes, toward, pairs = list(tree), cases.policy.toward, _ordered_leaves(tree, cases)
    while above := {low for low, high in pairs if nodes[low].label == toward != nodes[high].label}:
        for leaf in above:
            nodes[leaf] = nodes[leaf]._replace(label=abstain)
    return tuple(nodes)


def _ordered_leaves(tree: Tree, cases: Dataset) -> list[tuple[int, int]]:
    """Each lower leaf with a higher one."""
    if not (cases.policy.rising or cases.policy.falling):
        return []
    features = {column.feature.name: column.feature for column in cases.columns}
    # Without the pins, which may test other columns. That asks a little more than they leave.
    pairs = ordered_pairs([tree], features, cases.policy.without_pins())
    return [(low[1], high[1]) for low, high in pairs]


def _pooled(
    tree: Tree,
    cases: Dataset,
    value_of: Callable[[Node], float],
    spelled: Callable[[float, Sequence[float]], float],
    by_sign: bool = False,
) -> dict[int, float]:
    """The new value of each leaf that must change. The worst violation is pooled first."""
    if not (pairs := _ordered_leaves(tree, cases)):
        return {}
    lower, upper = np.array(pairs).T
    first = np.array([0.0 if node.test else value_of(node) for node in tree])
    weights = np.array([node.reported.weight + 1 for node in tree])
    values, pools = first.copy(), np.arange(len(tree))
    while True:
        gaps = values[lower] - values[upper]
        if by_sign:
            gaps *= (values[lower] > 0) & (values[upper] <= 0)
        if not (gaps > 0).any():
            return {int(i): float(values[i]) for i in np.flatnonzero(values != first)}
        worst = gaps.argmax()
        members = np.isin(pools, pools[[lower[worst], upper[worst]]])
        pools[members] = pools[lower[worst]]
        mean = float(np.average(first[members], weights=weights[members]))
        values[members] = spelled(mean, first[members].tolist())
