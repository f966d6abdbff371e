"""Wild labels: the few numbers, such as a slip of the keyboard, that lie far from all others."""

import math
from itertools import pairwise

import numpy as np

from treegen.data.dataset import Dataset, Doubles


def outlier_limits(cases: Dataset) -> tuple[float, float]:
    """The least and greatest label that is not wild.

    Wild labels lie beyond a gap wider than the range of the rest. They number at most one in
    ten cases, two in a hundred, three in a thousand and so on: more would be a pattern.
    """
    assert cases.targets is not None
    most = math.log10(max(cases.weights.sum(), 1))
    lows, highs = (_extremes(sign * cases.targets, cases.weights, most) for sign in (-1, 1))
    return -_last_tame(lows, -highs[-1]), _last_tame(highs, -lows[-1])


def clip_outliers(numbers: Doubles, cases: Dataset) -> Doubles:
    """A wild label counts as the nearest one that is not."""
    return np.clip(numbers, *outlier_limits(cases))


def _extremes(numbers: Doubles, weights: Doubles, most: float) -> list[float]:
    """From the top down, the numbers within this much weight, and the next one."""
    count = min(len(numbers), int(most) + 1)
    top = np.flatnonzero(numbers >= np.partition(numbers, -count)[-count])
    top = top[np.argsort(-numbers[top], kind="stable")][:count]
    extremes: list[float] = numbers[top[: np.sum(np.cumsum(weights[top]) <= most) + 1]].tolist()
    return extremes


def _last_tame(falling: list[float], far_end: float) -> float:
    pairs = pairwise(falling)
    return min([falling[0], *(low for high, low in pairs if high - low > low - far_end > 0)])
