"""Cutting a grown tree back by its nodes' sums."""

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner.matrix import Matrix
from treegen.learner.sketch import ERRORS, FIRST, KIND, LEAF, WIDTH, Sketch
from treegen.learner.walk import Pruner, Router

_TIE = 1e-9


def cut_back(tree: Sketch, leaf_cost: float, slack: float = _TIE) -> Sketch:
    """The subtree with the least errors plus `leaf_cost` a leaf. A leaf wins within `slack`."""
    tree = tree.copy()
    costs = (tree.sums[:, ERRORS] + leaf_cost).tolist()
    kinds, firsts, widths = tree.nodes[:, [KIND, FIRST, WIDTH]].T.tolist()
    for node in reversed(tree.preorder()):
        if kinds[node] != LEAF:
            below = sum(costs[firsts[node] : firsts[node] + widths[node]])
            if costs[node] <= below + slack:
                kinds[node] = LEAF
            else:
                costs[node] = below
    tree.nodes[:, KIND] = kinds
    return tree


def pruning_path(tree: Sketch) -> tuple[Doubles, Doubles, Doubles]:
    """Each subtree that `cut_back` can give: the least price that gives it, errors and leaves."""
    errors = tree.sums[:, ERRORS].tolist()
    kinds, firsts, widths = tree.nodes[:, [KIND, FIRST, WIDTH]].T.tolist()
    # The collapses under each node, cheapest first: price, errors added, leaves removed.
    collapses: dict[int, list[tuple[float, float, int]]] = {}
    for node in reversed(tree.preorder()):
        if kinds[node] == LEAF:
            continue
        children = range(firsts[node], firsts[node] + widths[node])
        steps = sorted(step for child in children for step in collapses.pop(child, ()))
        added, removed = errors[node] - sum(errors[child] for child in children), len(children) - 1
        # Those that would come later than this node's own come with it.
        while steps and steps[-1][0] * removed >= added - _TIE:
            _, more_added, more_removed = steps.pop()
            added, removed = added + more_added, removed + more_removed
        collapses[node] = [*steps, (added / removed, added, removed)]
    prices, added_by, removed_by = np.array([(-np.inf, 0, 0), *collapses.get(0, ())]).T
    all_added, all_removed = np.cumsum(added_by), np.cumsum(removed_by)
    return prices, errors[0] - (all_added[-1] - all_added), 1 + all_removed[-1] - all_removed


class Sizes:
    """The subtree with the fewest errors at every size up to a limit.

    Unlike a cost for each leaf, which skips sizes, this is exact: each node tries every
    way of sharing its leaves among its children.
    """

    def __init__(self, tree: Sketch, most_leaves: int) -> None:
        self._tree = tree
        # For each node and each of its children in turn, the leaves that the child gets
        # at each size of the children so far. Index i is for i + 1 leaves.
        self._shares: dict[int, list[Doubles]] = {}
        errors: dict[int, Doubles] = {}
        kinds, firsts, widths = tree.nodes[:, [KIND, FIRST, WIDTH]].T.tolist()
        for node in reversed(tree.preorder()):
            best = np.full(1, np.inf)
            if kinds[node] != LEAF:
                best, self._shares[node] = errors.pop(firsts[node]), []
                for child in range(firsts[node] + 1, firsts[node] + widths[node]):
                    best, share = _together(best, errors.pop(child), most_leaves)
                    self._shares[node].append(share)
            best[0] = tree.sums[node, ERRORS]
            errors[node] = best
        self._errors = errors[0]

    def costs(self, leaf_price: float) -> Doubles:
        """At each size from one leaf up, the errors plus this for each leaf."""
        return self._errors + np.arange(1.0, len(self._errors) + 1) * leaf_price

    def best(self, leaf_price: float = 0.0) -> int:
        """The fewest leaves at which the cost is least."""
        costs = self.costs(leaf_price)
        return int(np.argmax(costs <= costs.min() + _TIE)) + 1

    def subtree(self, leaves: int) -> Sketch:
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
    """The least errors of two parts at each joint size, and the second part's leaves there."""
    size = min(len(earlier) + len(child), most)
    errors, shares = np.full(size, np.inf), np.zeros(size)
    is_child_short = len(child) <= len(earlier)
    short, long = (child, earlier) if is_child_short else (earlier, child)
    for leaves, error in enumerate(short[: size - 1].tolist(), 1):
        joint = long[: size - leaves] + error
        better = np.flatnonzero(joint < errors[leaves : leaves + len(joint)] - _TIE)
        errors[better + leaves] = joint[better]
        shares[better + leaves] = leaves if is_child_short else better + 1
    return errors, shares


def supported(tree: Sketch, real: Matrix, least: float) -> Sketch:
    """A two-way tree without the branches that have less than this weight of real cases.

    The other branch takes the place of such a test, so the sums are then out of date.
    """
    tree = tree.copy()
    weights = np.bincount(Router(real, tree).leaves(), real.weights, len(tree.nodes)).tolist()
    kinds, firsts = tree.nodes[:, [KIND, FIRST]].T.tolist()
    for node in reversed(tree.preorder()):
        if kinds[node] != LEAF:
            lighter, heavier = sorted((firsts[node], firsts[node] + 1), key=weights.__getitem__)
            weights[node] = weights[lighter] + weights[heavier]
            if weights[lighter] < max(least - _TIE, _TIE):
                tree.nodes[node] = tree.nodes[heavier]
    return tree


def recounted(tree: Sketch, matrix: Matrix) -> Sketch:
    """The tree with each node's class and sums from these cases."""
    counted: Sketch = Pruner(matrix, tree, False).settle()[0]
    return counted
