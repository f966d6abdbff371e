"""The default learner: two-way tests, and a price on every rule."""

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner.fit import Fit
from treegen.learner.grow import all_cases, grow
from treegen.learner.growth import BEST_BRANCH, Growth
from treegen.learner.matrix import Matrix
from treegen.learner.settings import Settings
from treegen.learner.shrink import Sizes, cut_back
from treegen.learner.sketch import CUT, FEATURE, HIGH, KIND, LOW, Sketch
from treegen.learner.thresholds import midpoint, shortest_decimal
from treegen.learner.walk import Pruner, Router


def compact(matrix: Matrix, settings: Settings) -> Fit:
    growth = Growth(
        BEST_BRANCH,
        settings.by_ratio,
        settings.min_cases,
        settings.max_depth,
        side_share=0.1,
        value_sets=True,
        cut_charge=1,
        word_charge=1,
        set_charge=1,
    )
    tree = grown = cut_back(grow(matrix, all_cases(matrix), growth), 0)
    if settings.prune:
        tree = Pruner(matrix, grown, settings.confidence, 0.5, False).prune()
    if settings.max_leaves:
        sizes = Sizes(tree, settings.max_leaves)
        tree = sizes.subtree(sizes.best())
    return Fit(tree, _short_thresholds(matrix, tree), lambda: grown)


def _short_thresholds(matrix: Matrix, tree: Sketch) -> Doubles:
    gaps = Router(matrix, tree).gaps(np.arange(len(matrix)))
    thresholds = np.zeros(len(tree.nodes))
    for node in tree.preorder():
        row = tree.nodes[node]
        if row[KIND] == CUT:
            levels = matrix.levels[matrix.offsets[row[FEATURE]] :]
            low, high = levels[gaps[node]].tolist()
            thresholds[node] = shortest_decimal(low, high, midpoint(low, high))
    return thresholds
