"""Where, between two neighbouring training values, a threshold is put."""

import sys
from functools import lru_cache

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import CUT, FEATURE, HIGH, KIND, LOW
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.router import Router


def threshold_between(low: float, high: float, levels: Doubles) -> float:
    """A short cut between two of a column's levels.

    It is on no fraction among them, since a 32-bit copy of that may lie on either side.
    """
    cut = _shortest_decimal(low, high)
    following = levels.searchsorted(cut, "right")
    is_on_fraction = cut % 1 and cut > low and levels[following - 1] == cut
    return _shortest_decimal(cut, float(levels[following])) if is_on_fraction else cut


@lru_cache(maxsize=1024)
def _shortest_decimal(low: float, high: float) -> float:
    """The number between them with fewest digits, and then most central. A whole `low` will do."""
    if low <= 0 < high:
        return 0.0
    # An infinite value is held as the largest double. Halfway to that is no number to read.
    if high == sys.float_info.max:
        high = min(high, 2 * low)
    if low == -sys.float_info.max:
        low = max(low, 2 * high - 1)
    middle = low / 2 + high / 2  # from halves, because the sum can overflow
    for decimals in range(17):
        rounded = [float(f"{x:.{decimals}e}") for x in (middle, low)]
        for number in rounded:
            if low < number < high or (number == low and low % 1 == 0):
                return number
    return low


def short_thresholds(tree: ArrayTree, real: Matrix) -> Doubles:
    """For each CUT, the shortest decimal that separates the same real cases."""
    gaps = Router(real, tree).gaps()
    # Where a side's real cases all lack the value, the synthetic cases bound the gap.
    gaps = np.where((gaps > 0) & (gaps < len(real.levels)), gaps, tree.nodes[:, [LOW, HIGH]])
    thresholds = np.zeros(len(tree.nodes))
    for node in tree.preorder():
        if tree.nodes[node, KIND] == CUT:
            feature = tree.nodes[node, FEATURE]
            levels = real.levels[real.offsets[feature] :][: real.value_counts[feature] + 1]
            low, high = levels[gaps[node]].tolist()
            thresholds[node] = threshold_between(low, high, levels[1:])
    return thresholds


def low_thresholds(tree: ArrayTree, matrix: Matrix) -> Doubles:
    places = matrix.offsets[tree.nodes[:, FEATURE]] + tree.nodes[:, LOW]
    return matrix.levels.take(places, mode="clip")


def raise_to_midpoints(tree: ArrayTree, matrix: Matrix) -> None:
    """Move each cut up to the greatest training value that does not pass its midpoint."""
    cuts = np.flatnonzero(tree.nodes[:, KIND] == CUT)
    offsets = matrix.offsets[tree.nodes[cuts, FEATURE]]
    low, high = tree.nodes[cuts, LOW] + offsets, tree.nodes[cuts, HIGH] + offsets
    middles = matrix.levels[low] / 2 + matrix.levels[high] / 2
    # A binary search within each feature's own levels, for all cuts at once.
    while (high - low > 1).any():
        probe = (low + high) // 2
        is_below = matrix.levels[probe] <= middles
        low, high = np.where(is_below, probe, low), np.where(is_below, high, probe)
    tree.nodes[cuts, LOW] = low - offsets
