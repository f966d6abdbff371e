"""ID3, and C4.5 as of release 8."""

import numpy as np

from treegen import progress
from treegen.learner.fit import Fit
from treegen.learner.grow import grow
from treegen.learner.growth import EVERY_BRANCH, LARGEST_BRANCH, Growth
from treegen.learner.matrix import CATEGORY, NUMBER, Matrix
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.shrink import Sizes, cut_back
from treegen.learner.sketch import CUT, FEATURE, KIND, LOW, Sketch
from treegen.learner.thresholds import raise_to_midpoints
from treegen.learner.walk import Pruner

_MIN_GAP = 1e-5


def id3(problem: Problem, settings: Settings) -> Fit:
    matrix = problem.real
    growth = Growth(
        LARGEST_BRANCH, settings.by_ratio(False), settings.min_cases, settings.max_depth
    )
    return _pruned(matrix, grow(matrix, growth), settings, False)


def c45(problem: Problem, settings: Settings) -> Fit:
    matrix = problem.real
    growth = Growth(
        EVERY_BRANCH,
        settings.by_ratio(True),
        settings.min_cases,
        settings.max_depth,
        side_share=0.1,
        min_gap=_MIN_GAP,
        crowded=_crowded(matrix),
        cut_charge=1,
        word_charge=1,
        many_values=_many_valued(matrix),
    )
    grown = cut_back(grow(matrix, growth), leaf_cost=0, slack=0.001)
    raise_to_midpoints(grown, matrix)
    return _pruned(matrix, grown, settings, True)


def _crowded(matrix: Matrix) -> tuple[int, ...]:
    def is_crowded(feature: int) -> bool:
        levels = matrix.levels[matrix.offsets[feature] + 1 :][: matrix.value_counts[feature]]
        return bool((levels[1:] <= levels[:-1] + _MIN_GAP).any())

    return tuple(filter(is_crowded, np.flatnonzero(matrix.kinds == NUMBER).tolist()))


def _many_valued(matrix: Matrix) -> tuple[int, ...]:
    is_many = (matrix.kinds == CATEGORY) & (matrix.value_counts >= 0.3 * matrix.weights.sum())
    return () if is_many.all() else tuple(np.flatnonzero(is_many).tolist())


def _pruned(matrix: Matrix, grown: Sketch, settings: Settings, shares_missing: bool) -> Fit:
    def pruner(tree: Sketch) -> Pruner:
        return Pruner(matrix, tree, shares_missing)

    progress.report("Pruning")
    tree = pruner(grown).prune(settings.confidence) if settings.prune else grown
    if settings.max_leaves and tree.leaf_count() > settings.max_leaves:
        sizes = Sizes(tree, settings.max_leaves)
        tree = sizes.subtree(sizes.best())
    tree, fractions = pruner(tree).settle()
    cuts = tree.nodes[:, KIND] == CUT
    thresholds = np.zeros(len(cuts))
    thresholds[cuts] = matrix.levels[
        matrix.offsets[tree.nodes[cuts, FEATURE]] + tree.nodes[cuts, LOW]
    ]
    return Fit(tree, thresholds, lambda: pruner(grown).settle()[0], fractions)
