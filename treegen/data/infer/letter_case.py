"""Whether the data tells spellings apart that differ only in letter case, as mA and MA do."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from treegen.data.dataset import Codes, Column, NumberColumn, TextColumn
from treegen.data.infer.distinct import DistinctCells
from treegen.data.names import folded

# A spelling with fewer rows is a slip.
_LEAST_ROWS = 5
# In standard deviations. It is high because every column is tried.
_SIGNIFICANT = 4.5
# The share of the doubt about the spelling that the other column must remove.
_LEAST_EXPLAINED = 0.2
_BINS = 8


def is_told_apart(cells: DistinctCells, evidence: Iterable[Codes | Column]) -> bool:
    """Whether the label, or any one column, says which of two such spellings a row has."""
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    common = cells.present & (cells.counts >= _LEAST_ROWS)
    for code, text in zip(common.nonzero()[0].tolist(), cells.where(common).to_pylist()):
        groups[folded(text)].setdefault(" ".join(text.split()), code)
    words = ("true", "false", "yes", "no")
    twins = [
        list(own.values()) for fold, own in groups.items() if len(own) > 1 and fold not in words
    ]
    others = list(evidence) if twins else []
    for codes in twins:
        rows = np.isin(cells.codes, codes).nonzero()[0]
        for other in others:
            # A habit of spelling that changed on a date is still one value.
            if isinstance(other, np.ndarray):
                values = other[rows]
            elif isinstance(other, TextColumn) or other.feature.is_dated:
                continue
            else:
                values = other.codes[rows]
            if isinstance(other, NumberColumn):
                values = (np.sort(values).searchsorted(values) * _BINS // len(rows)).astype(
                    np.int32
                )
            if _depend(cells.codes[rows], values):
                return True
    return False


def _depend(spellings: Codes, values: Codes) -> bool:
    """Pearson's chi-squared test, and Cramér's measure of the effect."""
    _, first, heights = np.unique(spellings, return_inverse=True, return_counts=True)
    _, second, widths = np.unique(values, return_inverse=True, return_counts=True)
    if not (freedom := (len(heights) - 1) * (len(widths) - 1)):
        return False
    table = np.bincount(first * len(widths) + second, minlength=len(heights) * len(widths))
    shares = np.sort(table**2 / np.outer(heights, widths).ravel())
    statistic, variance = max(len(first) * (shares.sum() - 1), 0), 2 / (9 * freedom)
    is_sure = (statistic / freedom) ** (1 / 3) > 1 - variance + _SIGNIFICANT * variance**0.5
    most = len(first) * (min(len(heights), len(widths)) - 1)
    return bool(is_sure and statistic - freedom >= _LEAST_EXPLAINED * most)
