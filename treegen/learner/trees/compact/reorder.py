"""Swapping a test with its children's, or dropping it, where that makes a two-way tree smaller.

The test that gains most comes first, even if both its branches must then repeat the same
tests. With the repeated test on top, the first is often needed on one side only. Or it only
sets aside a leaf, whose cases the other branch would answer as well.
"""

import numpy as np

from treegen.data.dataset import Rows
from treegen.learner.kernel.array_tree import ArrayTree, grafted
from treegen.learner.kernel.constants import FEATURE, FIRST, KIND, LEAF, LOW, TIE, WORD
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.pruner import ErrorBound, Pruner
from treegen.learner.kernel.router import Router
from treegen.learner.trees.pruning import supported
from treegen.model.trampoline import Recursion, trampoline


def reordered(tree: ArrayTree, cases: Matrix, leaf_penalty: float) -> ArrayTree:
    """The tree after each move that saves leaves and lowers the cost. Its sums are out of date."""

    def pruned(tree: ArrayTree, cases: Matrix) -> tuple[float, ArrayTree]:
        pruner = Pruner(cases, tree, False)
        tree = pruner.prune(ErrorBound(1), leaf_penalty)
        return pruner.estimate, supported(tree, cases, 0).part(0)

    def movable(tree: ArrayTree) -> bool:
        return len(_repeating(tree)) + len(_setting_aside(tree)) > 0

    def moves(tree: ArrayTree) -> list[ArrayTree]:
        if 0 in _repeating(tree):
            return [_swapped(tree, child) for child in (1, 2)]
        tests = (child for child in (1, 2) if tree.nodes[child, KIND] != LEAF)
        return list(map(tree.part, tests)) if 0 in _setting_aside(tree) else []

    def visit(tree: ArrayTree, cases: Matrix) -> Recursion[ArrayTree]:
        while others := moves(tree):
            candidates = (pruned(other, cases) for other in others)
            cost, best = min(candidates, key=lambda candidate: candidate[0])
            is_simpler = len(best.nodes) < len(tree.nodes) and best.depth() <= tree.depth()
            if not is_simpler or cost > pruned(tree, cases)[0] + TIE:
                break
            tree = best
        if not movable(tree):
            return tree
        stump = _stump(tree, 0)
        parts, sides = [(0, 0, stump)], Router(cases, stump).leaves()
        for side in (1, 2):
            part = tree.part(side)
            if movable(part):
                part = yield visit(part, cases.take(np.flatnonzero(sides == side)))
            parts.append((0, side, part))
        return grafted(parts)

    return trampoline(visit(tree.part(0), cases))


def _repeating(tree: ArrayTree) -> Rows:
    """The nodes whose children both test one column, or one word."""
    parents = np.flatnonzero(tree.nodes[:, KIND] != LEAF)
    a, b = (tree.nodes[tree.nodes[parents, FIRST] + branch] for branch in (0, 1))
    are_tests = (a[:, KIND] != LEAF) & (b[:, KIND] != LEAF)
    are_alike = (a[:, FEATURE] == b[:, FEATURE]) & ((a[:, KIND] != WORD) | (a[:, LOW] == b[:, LOW]))
    repeating: Rows = parents[are_tests & are_alike]
    return repeating


def _setting_aside(tree: ArrayTree) -> Rows:
    """The nodes of which one child is a leaf, and the other tests the same column again."""
    parents = np.flatnonzero(tree.nodes[:, KIND] != LEAF)
    a, b = (tree.nodes[tree.nodes[parents, FIRST] + branch] for branch in (0, 1))
    below = np.where(a[:, KIND] == LEAF, b[:, FEATURE], a[:, FEATURE])
    is_cut_again = (below == tree.nodes[parents, FEATURE]) & (tree.nodes[parents, KIND] != WORD)
    is_lopsided = (a[:, KIND] == LEAF) != (b[:, KIND] == LEAF)
    found: Rows = parents[is_lopsided & is_cut_again]
    return found


def _stump(tree: ArrayTree, node: int) -> ArrayTree:
    stump = tree.copy()
    stump.nodes[stump.nodes[node, FIRST] :][:2, KIND] = LEAF
    return stump.part(node)


def _swapped(tree: ArrayTree, child: int) -> ArrayTree:
    """The same labels, with the test of the root's child in row 1 or 2 above the root's own."""
    root, other = _stump(tree, 0), 3 - child
    parts = [(0, 0, _stump(tree, child)), (0, 1, root), (0, 2, root)]
    for side in (1, 2):
        grandchild = tree.part(int(tree.nodes[child, FIRST]) + side - 1)
        parts += [(side, child, grandchild), (side, other, tree.part(other))]
    return grafted(parts)
