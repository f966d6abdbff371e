"""Folds for the learner's own cross-validation."""

import numpy as np

from treegen.data.dataset import Doubles


def assign_folds(weights: Doubles, folds: int) -> list[tuple[Doubles, Doubles]]:
    """For each fold, the weight of each row that is learned from, and that which is held out.

    Weight is dealt round the folds a unit at a time, as copies of the rows would be.
    """
    rounds, rest = np.divmod(np.append(0, np.cumsum(weights)), folds)
    held_out = (np.diff(rounds + np.clip(rest - fold, 0, 1)) for fold in range(folds))
    return [(np.where(weights - held > 1e-9, weights - held, 0), held) for held in held_out]
