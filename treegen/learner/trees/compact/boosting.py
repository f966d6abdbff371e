"""The teacher of a chance or a number: boosted trees, one model without each fold."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner import tuning
from treegen.learner.arithmetic import exp
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import BEST_BRANCH, LOG_LOSS, MEAN, SQUARED_ERROR, WEIGHT
from treegen.learner.kernel.grow import grow
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.router import Router
from treegen.learner.trees.compact.trials import Fold, Teach
from treegen.learner.trees.thresholds import raise_to_midpoints
from treegen.threads import in_parallel


class _Booster:
    """The model of one fold. For two classes, its sums go through the logistic curve."""

    def __init__(self, fold: Fold) -> None:
        self._cases, self._held_out = fold
        self._is_binary = self._cases.criterion == LOG_LOSS
        self._mean = np.average(self._cases.targets, weights=self._cases.weights)
        self._sums, self._held_out_sums = (np.zeros(len(cases)) for cases in fold)
        # Each tree, with what each of its leaves adds.
        self._steps: list[tuple[ArrayTree, Doubles]] = []

    def targets(self, rounds: int, cases: Matrix) -> Doubles:
        sums = np.zeros(len(cases))
        for tree, values in self._steps[:rounds]:
            sums += values[Router(cases, tree).leaves()]
        return self._means(sums)[:, None]

    def held_out_loss(self) -> float:
        errors = self._held_out.targets - self._means(self._held_out_sums)
        return float((self._held_out.weights * errors**2).sum())

    def boost(self, seed: int) -> None:
        """One Newton step, as a tree fitted to some of the cases."""
        cases, means = self._cases, self._means(self._sums)
        slopes = np.maximum(means * (1 - means), 1e-4) if self._is_binary else np.ones(len(means))
        # Unlike its successors, this generator gives the same numbers in every numpy.
        is_drawn = np.random.RandomState(seed).random_sample(len(cases)) < tuning.BOOSTED_ROW_SHARE
        weights = cases.weights * is_drawn if is_drawn.any() else cases.weights
        residuals = replace(
            cases,
            weights=weights * slopes / np.average(slopes, weights=weights),
            targets=(cases.targets - means) / slopes,
            criterion=SQUARED_ERROR,
        )
        parameters = Parameters(
            BEST_BRANCH,
            by_ratio=False,
            min_cases=tuning.BOOSTED_LEAST_CASES,
            max_depth=tuning.BOOSTED_DEPTH,
            value_sets=True,
            cut_penalty=0.2,
            set_penalty=0.5,
            feature_draws=max(2, round(len(cases.kinds) * tuning.FEATURE_SHARE)),
            seed=seed,
        )
        tree = grow(residuals, parameters)
        raise_to_midpoints(tree, cases)
        weight = tree.sums[:, WEIGHT]
        shrinkage = tuning.BINARY_SHRINKAGE if self._is_binary else tuning.SHRINKAGE
        values = tuning.LEARNING_RATE * tree.sums[:, MEAN] * weight / (weight + shrinkage)
        self._steps.append((tree, values))
        self._sums += values[Router(cases, tree).leaves()]
        self._held_out_sums += values[Router(self._held_out, tree).leaves()]

    def _means(self, sums: Doubles) -> Doubles:
        mean = self._mean
        return mean / (mean + (1 - mean) * exp(-sums)) if self._is_binary else mean + sums


def booster_of(folds: Sequence[Fold]) -> list[Teach]:
    """The held-out cases say when to stop."""
    boosters = list(map(_Booster, folds))
    losses = [sum(each.held_out_loss() for each in boosters)]
    for _ in range(tuning.BOOSTING_ROUNDS):
        in_parallel(lambda i: boosters[i].boost(len(losses) * len(folds) + i), range(len(folds)))
        losses.append(sum(each.held_out_loss() for each in boosters))
        earlier = losses[: -tuning.BOOSTING_PATIENCE]
        if earlier and losses[-1] > earlier[-1] * (1 - tuning.BOOSTING_PROGRESS):
            break
    return [partial(each.targets, int(np.argmin(losses))) for each in boosters]
