"""Refitting each test with the rest of the tree held: tree alternating optimisation.

A test was chosen by entropy, before anything stood below it. Once its two subtrees are known, some
cases are right in only one of them, and the best test sends most of those their way.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.data.dataset import Doubles, Rows
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import (
    CATEGORY,
    CUT,
    FALLBACK,
    FIRST,
    HIGH,
    KIND,
    LABEL,
    LEAF,
    LOW,
    MOST_NAMED,
    NUMBER,
    SUBSET,
    TIE,
)
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.router import Router


class _Test(NamedTuple):
    """`saved` is the stake that it sends to its first branch, less the cost of the values that it names."""

    saved: float
    kind: int
    feature: int
    low: int = 0
    fallback: int = 1
    named: tuple[int, ...] = ()


def refitted(tree: ArrayTree, cases: Matrix, least: float) -> ArrayTree:
    """A change, and each further value of a set, must save `least`. The sums are then out of date."""
    tree, waiting = tree.part(0), [(0, np.arange(len(cases)))]
    while waiting:
        node, rows = waiting.pop()
        if tree.nodes[node, KIND] == LEAF:
            continue
        router, first = Router(cases, tree), int(tree.nodes[node, FIRST])
        ends = np.array([router.leaves_under(first + branch, rows) for branch in (0, 1)])
        is_right = tree.nodes[ends, LABEL] == cases.labels[rows]
        stakes = cases.weights[rows] * (1.0 * is_right[0] - is_right[1])
        to_beat = stakes[router.leaves_under(node, rows) == ends[0]].sum() + least
        if tree.nodes[node, KIND] == SUBSET:
            to_beat -= least * (tree.nodes[node, HIGH] - tree.nodes[node, LOW] - 1)
        best, total = None, stakes.sum()
        for test, swaps in _tests(cases, rows[stakes != 0], stakes[stakes != 0], least):
            if (saved := test.saved + total * swaps) > to_beat + TIE:
                best, to_beat = (test, swaps), saved
        if best:
            tree = _with_test(tree, node, *best)
            router = Router(cases, tree)
        is_first = router.leaves_under(node, rows) == router.leaves_under(first, rows)
        waiting += (first, rows[is_first]), (first + 1, rows[~is_first])
    return tree


def _tests(
    cases: Matrix, rows: Rows, stakes: Doubles, least: float
) -> Iterator[tuple[_Test, bool]]:
    """Each feature's best, with the subtrees as they stand and swapped."""
    for feature, kind in enumerate(cases.kinds.tolist()):
        if kind in (NUMBER, CATEGORY):
            by_code = np.bincount(cases.codes[cases.slots[feature], rows], stakes, 3).astype(float)
            for swaps, own in (False, by_code), (True, -by_code):
                if kind == NUMBER:
                    yield _cut(feature, own), swaps
                elif 0 < len(named := 1 + np.flatnonzero(own[1:] > least)) <= MOST_NAMED:
                    saved = own[named].sum() - least * (len(named) - 1)
                    yield _Test(saved, SUBSET, feature, named=tuple(named)), swaps


def _cut(feature: int, stakes: Doubles) -> _Test:
    """It lies midway between two codes that have a stake."""
    running = stakes[1:-1].cumsum()
    low = 1 + int(running.argmax())
    gap = int((stakes[low + 1 :] != 0).argmax())
    saved = running[low - 1] + max(stakes[0], 0)
    return _Test(saved, CUT, feature, low + gap // 2, int(stakes[0] <= 0))


def _with_test(tree: ArrayTree, node: int, test: _Test, swaps: bool) -> ArrayTree:
    named = np.append(tree.named, test.named).astype(np.int32)
    bounds = (len(tree.named), len(named)) if test.named else (test.low, test.low + 1)
    tree.nodes[node, : FALLBACK + 1] = test.kind, test.feature, *bounds, test.fallback
    if swaps:
        children = tree.nodes[node, FIRST] + np.arange(2)
        tree.nodes[children] = tree.nodes[children[::-1]]
    return replace(tree, named=named)
