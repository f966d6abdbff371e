"""Cost-complexity pruning, which needs only each node's loss, whatever the task."""

from typing import NamedTuple

import numpy as np

from treegen.data.dataset import Doubles, Rows
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import FIRST, KIND, LEAF, LOSS, TIE
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.pruner import Pruner
from treegen.learner.kernel.router import Router


def pruned_at(tree: ArrayTree, leaf_penalty: float, slack: float = TIE) -> ArrayTree:
    """The subtree with the least loss plus `leaf_penalty` a leaf. A leaf wins within `slack`."""
    tree = tree.copy()
    costs = (tree.sums[:, LOSS] + leaf_penalty).tolist()
    for node, children in tree.bottom_up():
        below = sum(costs[children.start : children.stop])
        if costs[node] <= below + slack:
            tree.nodes[node, KIND] = LEAF
        else:
            costs[node] = below
    return tree


class Links(NamedTuple):
    """A tree's tests: each one's row, the leaf penalty that prunes it, and the loss that it saves."""

    rows: Rows
    penalties: Doubles
    gains: Doubles


def weakest_links(tree: ArrayTree) -> Links:
    """Of a two-way tree, from the test that `pruned_at` keeps longest."""
    losses, tests = tree.sums[:, LOSS].tolist(), list(tree.bottom_up())
    # The collapses under each node, cheapest first: penalty, loss added, leaves removed.
    collapses: dict[int, list[tuple[float, float, int]]] = {}
    penalties, gains = np.zeros((2, len(losses)))
    for node, children in tests:
        steps = sorted(step for child in children for step in collapses.pop(child, ()))
        gains[node] = added = losses[node] - sum(losses[child] for child in children)
        removed = 1
        # Those that would come later than this node's own come with it.
        while steps and steps[-1][0] * removed >= added - TIE:
            _, more_added, more_removed = steps.pop()
            added, removed = added + more_added, removed + more_removed
        collapses[node], penalties[node] = [
            *steps,
            (added / removed, added, removed),
        ], added / removed
    for node, children in reversed(tests):
        penalties[children] = np.minimum(penalties[children], penalties[node])
    rows = np.array([node for node, _ in reversed(tests)], np.intp)
    rows = rows[np.argsort(-penalties[rows], kind="stable")]
    return Links(rows, penalties[rows], gains[rows])


class BestSubtrees:
    """The subtree with the least loss at every size up to a limit.

    Unlike a cost for each leaf, which skips sizes, this is exact: each node tries every
    way of sharing its leaves among its children.
    """

    def __init__(self, tree: ArrayTree, most_leaves: int) -> None:
        self._tree = tree
        # For each node and each of its children in turn, the leaves that the child gets
        # at each size of the children so far. Index i is for i + 1 leaves.
        self._shares: dict[int, list[Doubles]] = {}
        losses = dict(enumerate(tree.sums[:, [LOSS]]))
        for node, (first, *others) in tree.bottom_up():
            best, self._shares[node] = losses.pop(first), []
            for child in others:
                best, share = _together(best, losses.pop(child), most_leaves)
                self._shares[node].append(share)
            best[0] = tree.sums[node, LOSS]
            losses[node] = best
        self._losses: Doubles = losses[0]

    def costs(self, leaf_penalty: float) -> Doubles:
        """At each size from one leaf up, the loss plus this for each leaf."""
        return self._losses + np.arange(1.0, len(self._losses) + 1) * leaf_penalty

    def best(self, leaf_penalty: float = 0.0) -> int:
        """The fewest leaves at which the cost is least."""
        costs = self.costs(leaf_penalty)
        return int(np.argmax(costs <= costs.min() + TIE)) + 1

    def subtree(self, leaves: int) -> ArrayTree:
        tree = self._tree.copy()
        waiting = [(0, leaves)]
        while waiting:
            node, leaves = waiting.pop()
            if leaves == 1:
                tree.nodes[node, KIND] = LEAF
                continue
            first = int(tree.nodes[node, FIRST])
            for branch, shares in reversed(list(enumerate(self._shares[node], 1))):
                share = int(shares[leaves - 1])
                waiting.append((first + branch, share))
                leaves -= share
            waiting.append((first, leaves))
        return tree


def _together(earlier: Doubles, child: Doubles, most: int) -> tuple[Doubles, Doubles]:
    """The least loss of two parts at each joint size, and the second part's leaves there."""
    size = min(len(earlier) + len(child), most)
    losses, shares = np.full(size, np.inf), np.zeros(size)
    is_child_short = len(child) <= len(earlier)
    short, long = (child, earlier) if is_child_short else (earlier, child)
    for leaves, loss in enumerate(short[: size - 1].tolist(), 1):
        joint = long[: size - leaves] + loss
        better = np.flatnonzero(joint < losses[leaves : leaves + len(joint)] - TIE)
        losses[better + leaves] = joint[better]
        shares[better + leaves] = leaves if is_child_short else better + 1
    return losses, shares


def supported(tree: ArrayTree, real: Matrix, least: float) -> ArrayTree:
    """A two-way tree without the branches that have less than this weight of real cases.

    The other branch takes the place of such a test, so the sums are then out of date.
    """
    tree = tree.copy()
    weights = np.bincount(Router(real, tree).leaves(), real.weights, len(tree.nodes)).tolist()
    for node, children in tree.bottom_up():
        lighter, heavier = sorted(children, key=weights.__getitem__)
        weights[node] = weights[lighter] + weights[heavier]
        if weights[lighter] < max(least - TIE, TIE):
            tree.nodes[node] = tree.nodes[heavier]
    return tree


def recounted(tree: ArrayTree, matrix: Matrix) -> ArrayTree:
    """The tree with each node's class and sums from these cases."""
    counted: ArrayTree = Pruner(matrix, tree, False).recount()[0]
    return counted
