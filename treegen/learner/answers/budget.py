"""Meeting a budget that even the highest score exceeds, by flagging a part of one rule.

No test need pay here, so the part and the rest keep the score that they had together.
"""

import math
from collections.abc import Iterator

import numpy as np

from treegen.data.dataset import CategoryColumn, Column, Dataset, Doubles, NumberColumn
from treegen.learner.answers.monotone import monotone_labels
from treegen.learner.objectives import LogLoss
from treegen.learner.routing import arrivals
from treegen.learner.settings import Settings
from treegen.learner.trees.thresholds import threshold_between
from treegen.learner.update.mutable_tree import tallied
from treegen.model.conditions import Categories, Numbers, Simple, Word
from treegen.model.tree import AllOf, Node, Tree, leaf_depths


def flag_within_budget(
    tree: Tree, cases: Dataset, objective: LogLoss, settings: Settings, share: float
) -> Tree | None:
    """The tree that flags at most this share of the cases, if its limits allow one."""
    tree = tuple(n._replace(label=objective.negative) if n.label else n for n in tree)
    best = max(node.score or 0 for node in tree)
    tops = [i for i, node in enumerate(tree) if node.score == best and node.tally.weight]
    tops.sort(key=lambda leaf: -tree[leaf].tally.weight)

    def candidates() -> Iterator[Tree]:
        for leaf in tops:
            if tree[leaf].tally.weight <= share * tree[0].tally.weight:
                yield (
                    *tree[:leaf],
                    tree[leaf]._replace(label=objective.positive),
                    *tree[leaf + 1 :],
                )
        if sum(not node.test for node in tree) < (settings.max_leaves or math.inf):
            for leaf in tops:
                yield from _divisions(tree, leaf, cases, objective, settings, share)

    return next((each for each in candidates() if monotone_labels(each, cases) == each), None)


def _divisions(
    tree: Tree, leaf: int, cases: Dataset, objective: LogLoss, settings: Settings, share: float
) -> Iterator[Tree]:
    """With one more condition on the leaf's rule, from the one that catches most positives."""
    place, shared = leaf, tuple[Simple, ...]()
    # In a list, the narrower rule goes ahead of the one that it is a part of.
    if settings.algorithm == "list" and leaf != len(tree) - 1:
        place = leaf - 1
        test = tree[place].test
        assert isinstance(test, AllOf)
        shared = test.conditions
    rows = dict(arrivals(tree, cases.column_named, np.arange(len(cases)))).get(leaf)
    depth = len(shared) if settings.algorithm == "list" else leaf_depths(tree)[leaf]
    if rows is None or depth >= settings.max_depth:
        return
    own = cases.take(rows)
    positives = own.weights * (own.labels == own.classes.index(objective.positive))
    room = share * cases.weights.sum()
    ordered = set(cases.policy.test_first)
    columns = [c for c in own.columns if ordered.isdisjoint([c.feature.name, *c.feature.columns])]
    parts = [part for column in columns for part in _parts(column, own.weights, positives, room)]
    for condition, weight, _ in sorted(parts, key=lambda part: -part[2]):
        if settings.min_cases <= min(weight, own.weights.sum() - weight) > 0:
            nodes = [*tree, tree[leaf]._replace(label=objective.positive), tree[place]]
            tally, children = tree[place].tally, (len(tree), len(tree) + 1)
            nodes[place] = Node(None, tally, tally, AllOf((*shared, condition)), children, 1)
            divided = tallied(nodes, 0, cases)
            yield tuple(
                n._replace(reported=n.tally) if n.score == tree[leaf].score else n for n in divided
            )


def _parts(
    column: Column, weights: Doubles, positives: Doubles, room: float
) -> Iterator[tuple[Simple, float, float]]:
    """The column's best conditions within the room, each with its weight and positive weight."""
    name = column.feature.name
    if not isinstance(column, NumberColumn | CategoryColumn):
        lengths = np.diff(column.starts)
        sizes, hits = (
            np.bincount(column.words, np.repeat(x, lengths), 1) for x in (weights, positives)
        )
        if sizes[code := int((hits * (sizes <= room)).argmax())] <= room and hits[code]:
            yield Word(name, column.vocabulary[code]), sizes[code], hits[code]
        return
    sizes, hits = (np.bincount(column.codes, x)[1:] for x in (weights, positives))
    codes = np.flatnonzero(sizes)
    by_rate = codes[np.argsort(-hits[codes] / sizes[codes], kind="stable")]
    for order in (codes, codes[::-1]) if isinstance(column, NumberColumn) else (by_rate,):
        taken = order[sizes[order].cumsum() <= room]
        if not 0 < len(taken) < len(order):
            continue
        condition: Simple
        if isinstance(column, CategoryColumn):
            condition = Categories(name, frozenset(column.feature.values[i] for i in taken))
        else:
            low, high = sorted(column.levels[order[len(taken) - 1 :][:2]].tolist())
            cut = threshold_between(low, high, column.levels)
            condition = Numbers(name, at_most=cut) if order is codes else Numbers(name, above=cut)
        yield condition, sizes[taken].sum(), hits[taken].sum()
