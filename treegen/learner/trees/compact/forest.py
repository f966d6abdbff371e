"""The teacher of classes: a random forest, of which a part is grown without each fold."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner import tuning
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import BEST_BRANCH, KIND, LEAF, LOSS
from treegen.learner.kernel.grow import grow
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.router import Router
from treegen.learner.trees.compact.trials import Fold, Teach, held_out_loss
from treegen.learner.trees.thresholds import raise_to_midpoints
from treegen.threads import in_parallel


def forest_of(folds: Sequence[Fold]) -> list[Teach]:
    """Whole trees overfit noise, so they are cut as short as the held-out cases allow."""
    seeds = range(tuning.FOREST_TREES * len(folds))
    grown = in_parallel(lambda seed: _tree(folds[seed % len(folds)].learned, seed), seeds)
    forests: list[list[Teach]] = []
    for errors in tuning.FOREST_LEAF_ERRORS:
        trees = [_truncated(tree, errors) for tree in grown]
        forests.append([partial(_votes, trees[i :: len(folds)]) for i in range(len(folds))])
    losses = [
        held_out_loss(forest, folds) * (1 - tuning.FOREST_SLACK * step)
        for step, forest in enumerate(forests)
    ]
    return forests[int(np.argmin(losses))]


def _tree(cases: Matrix, seed: int) -> ArrayTree:
    parameters = Parameters(
        BEST_BRANCH,
        by_ratio=False,
        min_cases=0.5,
        value_sets=True,
        set_penalty=0.5,
        feature_draws=max(1, round(len(cases.kinds) * tuning.FEATURE_SHARE)),
        seed=seed,
    )
    tree = grow(cases, parameters)
    raise_to_midpoints(tree, cases)
    return tree


def _truncated(whole: ArrayTree, errors: float) -> ArrayTree:
    tree = whole.copy()
    tree.nodes[tree.sums[:, LOSS] <= errors, KIND] = LEAF
    return tree


def _votes(trees: Sequence[ArrayTree], cases: Matrix) -> Doubles:
    votes, rows = np.zeros((len(cases), cases.class_count)), np.arange(len(cases))
    for tree in trees:
        votes[rows, Router(cases, tree).classes()] += 1 / len(trees)
    return votes
