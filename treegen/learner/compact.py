"""The default learner: two-way tests, practice cases, and a price on size."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner.fit import Fit
from treegen.learner.grow import grow
from treegen.learner.growth import BEST_BRANCH, Growth
from treegen.learner.matrix import Matrix
from treegen.learner.practice import practice_cases
from treegen.learner.problem import Problem
from treegen.learner.reorder import reordered
from treegen.learner.settings import DEFAULT_CONFIDENCE, Settings
from treegen.learner.shrink import Sizes, cut_back, pruning_path, recounted, supported
from treegen.learner.sketch import CUT, ERRORS, FEATURE, HIGH, KIND, LOW, Sketch
from treegen.learner.thresholds import shortest_decimal
from treegen.learner.walk import Pessimist, Router


class _Prices(NamedTuple):
    """The errors that any leaf must save, and the price of `log(leaves)`."""

    leaf: float
    size: float


# Each swap prunes a subtree again, which takes too long where they number hundreds.
_MOST_REORDERED_LEAVES = 150
# Under --max-leaves, trees that draw their features at random compete too, as time allows.
_MOST_RIVALS = 6
_RIVAL_CELLS = 3_000_000


def with_practice(problem: Problem, settings: Settings) -> Problem:
    plain = replace(settings, max_leaves=None, prune=True)

    def plain_tree(cases: Matrix) -> Sketch:
        part = replace(problem, real=cases, practice=cases)
        return _pruned(_grown(part, _growth(part, plain), plain), part, plain)[0]

    return replace(problem, practice=practice_cases(problem.real, plain_tree))


def compact(problem: Problem, settings: Settings) -> Fit:
    growth = _growth(problem, settings)
    grown = _grown(problem, growth, settings)
    pruned, leaf_price = grown, 0.0
    if settings.prune:
        pruned, leaf_price = _pruned(grown, problem, settings)
        pruned = _in_better_order(pruned, problem, settings, leaf_price)
    tree = _by_real_cases(pruned, problem)
    if settings.max_leaves and tree.leaf_count() > settings.max_leaves:
        rivals = (_grown(problem, rival, settings) for rival in _rivals(growth, problem, settings))
        expected = (_expected(rival, problem, settings) for rival in chain([pruned], rivals))
        sizes = (Sizes(rival, settings.max_leaves) for rival in expected)
        best = min(sizes, key=lambda each: each.costs(leaf_price).min())
        tree = _by_real_cases(best.subtree(best.best(leaf_price)), problem)
    thresholds = _short_thresholds(problem.real, tree)
    return Fit(tree, thresholds, lambda: _by_real_cases(grown, problem), leaf_price=leaf_price)


def _prices(problem: Problem) -> _Prices:
    """They rise with the data: there is more to fit by chance, and no more patience to review."""
    totals = np.bincount(problem.real.labels, problem.real.weights)
    thousands = totals.sum() / 1000
    if problem.has_blends:
        # A forest knows so little of a few dozen cases that its finer votes are chance.
        return _Prices(leaf=min(0.3, max(0.1, 7 / totals.sum())), size=0.8 * thousands**0.5)
    leaf = 0.008 * (totals.sum() - totals.max()) ** 0.5
    return _Prices(leaf, size=0.6 * thousands**0.25)


def _growth(problem: Problem, settings: Settings) -> Growth:
    growth = Growth(
        BEST_BRANCH,
        settings.by_ratio(default=not problem.has_blends),
        settings.min_cases,
        settings.max_depth,
        min_word_cases=3,
        value_sets=True,
        cut_charge=1,
        set_charge=1,
        word_charge=0.5,
        screens=True,
    )
    if not problem.has_blends:
        # A node with fewer errors than a leaf must save would only be pruned again. At the
        # high prices of large data, so would nearly all with a few times as many.
        price = _prices(problem).leaf
        return replace(growth, min_errors=max(price, price**2) if settings.prune else 0)
    # Blends leave less to chance than their weight suggests, so tests are charged less.
    return replace(growth, min_cases=0.5, min_errors=0.3, cut_charge=0.1, set_charge=0.3)


def _rivals(growth: Growth, problem: Problem, settings: Settings) -> Iterator[Growth]:
    """The best top of a large tree need not be the best small tree, so several are grown."""
    yield growth
    if not settings.criterion:
        yield replace(growth, by_ratio=not growth.by_ratio)
    features = len(problem.real.kinds)
    cells = len(problem.practice) * features + len(problem.practice.words)
    for seed in range(min(_MOST_RIVALS, _RIVAL_CELLS // cells) if features > 1 else 0):
        yield replace(growth, feature_draws=features // 2, seed=seed)


def _grown(problem: Problem, growth: Growth, settings: Settings) -> Sketch:
    if growth not in problem.grown:
        tree = cut_back(grow(problem.practice, growth), 0)
        if problem.has_blends:
            tree = recounted(supported(tree, problem.real, settings.min_cases), problem.practice)
        problem.grown[growth] = tree
    return problem.grown[growth]


def _by_real_cases(tree: Sketch, problem: Problem) -> Sketch:
    """Blends shape the tree, but no rule contradicts the evidence that is printed beside it."""
    return cut_back(recounted(tree, problem.real), 0) if problem.has_blends else tree


def _expected(tree: Sketch, problem: Problem, settings: Settings) -> Sketch:
    """The tree with the errors that its nodes are expected to make on new cases."""
    tree = tree.copy()
    tree.sums[:, ERRORS] = problem.expected_errors(tree.sums, settings)
    return tree


def _pruned(grown: Sketch, problem: Problem, settings: Settings) -> tuple[Sketch, float]:
    """The subtree with the least `sqrt(errors) + price * log(leaves)`, and a leaf's price there.

    A count of errors is uncertain by about its root. So each doubling of the rules must
    save a set number of standard errors, and cases without noise are learned exactly.
    """
    tree = _expected(grown, problem, settings)
    if settings.leaf_price:
        return cut_back(tree, settings.leaf_price), settings.leaf_price
    prices = _prices(problem)
    caution = Pessimist(settings.confidence).z / Pessimist(DEFAULT_CONFIDENCE).z
    size_price = caution * prices.size
    least_prices, errors, leaves = pruning_path(tree)
    roots = np.sqrt(errors + prices.leaf * leaves)
    best = np.argmin(roots + size_price * np.log(leaves))
    leaf_price = prices.leaf + 2 * size_price * roots[best] / leaves[best]
    return cut_back(tree, max(least_prices[best], 0)), float(leaf_price)


def _in_better_order(tree: Sketch, problem: Problem, settings: Settings, price: float) -> Sketch:
    if tree.leaf_count() > _MOST_REORDERED_LEAVES:
        return tree
    swapped = reordered(tree, problem.practice, problem.confidence(settings), price)
    if swapped.leaf_count() == tree.leaf_count():
        return tree
    return recounted(supported(swapped, problem.real, settings.min_cases), problem.practice)


def _short_thresholds(real: Matrix, tree: Sketch) -> Doubles:
    gaps = Router(real, tree).gaps()
    # Where a side's real cases all lack the value, the practice cases bound the gap.
    gaps = np.where((gaps > 0) & (gaps < len(real.levels)), gaps, tree.nodes[:, [LOW, HIGH]])
    thresholds = np.zeros(len(tree.nodes))
    for node in tree.preorder():
        if tree.nodes[node, KIND] == CUT:
            levels = real.levels[real.offsets[tree.nodes[node, FEATURE]] :]
            thresholds[node] = shortest_decimal(*levels[gaps[node]].tolist())
    return thresholds
