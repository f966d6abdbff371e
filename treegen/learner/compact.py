"""The default learner: two-way tests, practice cases, and a price on size."""

import math
from dataclasses import replace

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner.fit import Fit
from treegen.learner.grow import all_cases, grow
from treegen.learner.growth import BEST_BRANCH, Growth
from treegen.learner.matrix import Matrix
from treegen.learner.practice import blend_count, with_blends
from treegen.learner.problem import Problem
from treegen.learner.settings import DEFAULT_CONFIDENCE, Settings
from treegen.learner.shrink import Sizes, cut_back, recounted, supported
from treegen.learner.sketch import CUT, ERRORS, FEATURE, HIGH, KIND, LOW, WEIGHT, Sketch
from treegen.learner.thresholds import shortest_decimal
from treegen.learner.walk import Pessimist, Router

# Cases that a plain tree gets this nearly right follow rules, which blends would blur.
_CLEAN_ERROR = 0.015
# The least that a leaf must save, in errors.
_LEAF_PRICE = 0.1
# What e times the leaves must take off the root of the errors, at 1,000 cases.
_SIZE_PRICE = 0.7
_SIZE_POWER = 0.4
_SIZE_CAP = 10


def with_practice(problem: Problem, settings: Settings) -> Problem:
    if count := blend_count(problem.real):
        unlimited = replace(settings, max_leaves=None, prune=True)
        tree = compact(problem, unlimited).tree
        is_wrong = Router(problem.real, tree).classes() != problem.real.labels
        if np.average(is_wrong, weights=problem.real.weights) > _CLEAN_ERROR:
            return replace(problem, practice=with_blends(problem.real, count))
    return problem


def compact(problem: Problem, settings: Settings) -> Fit:
    tree = grown = _grown(problem, settings)
    leaf_price = 0.0
    if settings.prune:
        tree, leaf_price = _pruned(grown, problem, settings)
    if settings.max_leaves and tree.leaf_count() > settings.max_leaves:
        sizes = Sizes(_expected(grown, problem, settings), settings.max_leaves)
        tree = sizes.subtree(sizes.best(leaf_price * np.arange(len(sizes.errors))))
    return Fit(tree, _short_thresholds(problem.real, tree), lambda: grown, leaf_price=leaf_price)


def _grown(problem: Problem, settings: Settings) -> Sketch:
    growth = Growth(
        BEST_BRANCH,
        settings.by_ratio,
        settings.min_cases,
        settings.max_depth,
        value_sets=True,
        cut_charge=0.5,
        set_charge=1,
        word_charge=1,
        min_word_cases=2,
    )
    if not problem.has_blends:
        return cut_back(grow(problem.real, all_cases(problem.real), growth), 0)
    # Blends leave less to chance than their weight suggests, so tests are charged less.
    growth = replace(growth, min_cases=0.5, min_errors=0.3, cut_charge=0.1, set_charge=0.3)
    tree = grow(problem.practice, all_cases(problem.practice), growth)
    tree = supported(cut_back(tree, 0), problem.real, settings.min_cases)
    return cut_back(recounted(tree, problem.practice), 0)


def _expected(tree: Sketch, problem: Problem, settings: Settings) -> Sketch:
    """The tree with the errors that its nodes are expected to make on new cases."""
    tree = tree.copy()
    tree.sums[:, ERRORS] = problem.expected_errors(tree.sums, settings.confidence)
    return tree


def _pruned(grown: Sketch, problem: Problem, settings: Settings) -> tuple[Sketch, float]:
    """The subtree with the least `sqrt(errors) + price * log(leaves)`, and a leaf's price there.

    A count of errors is uncertain by about its root. So each doubling of the rules must
    save a set number of standard errors, and data without errors is learned exactly.
    """
    tree = cut_back(_expected(grown, problem, settings), settings.leaf_price or _LEAF_PRICE)
    if settings.leaf_price:
        return tree, settings.leaf_price
    caution = Pessimist(settings.confidence).z / Pessimist(DEFAULT_CONFIDENCE).z
    price = caution * _SIZE_PRICE * min(tree.sums[0, WEIGHT] / 1000, _SIZE_CAP) ** _SIZE_POWER
    sizes = Sizes(tree, tree.leaf_count())
    leaves = np.arange(1, len(sizes.errors) + 1)
    roots = np.sqrt(sizes.errors + _LEAF_PRICE * leaves)
    best = int(np.argmin(roots + price * np.log(leaves)))
    return sizes.subtree(best + 1), _LEAF_PRICE + 2 * price * float(roots[best]) / (best + 1)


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
