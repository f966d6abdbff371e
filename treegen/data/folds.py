"""Dealing cases into folds, for every kind of cross-validation."""

import numpy as np

from treegen.data.dataset import Dataset, Doubles, Rows
from treegen.data.repeats import copy_groups


class Deal:
    """Cases in canonical order go round the folds, one class or rising number after another.

    A row that counts as several cases is shared out, as the repeats of chance would be. Copies,
    which would be tested on themselves, go together: `groups` has the first of each.
    """

    def __init__(self, cases: Dataset, folds: int, groups: Rows | None = None) -> None:
        rows = np.arange(len(cases))
        self.groups = copy_groups(cases) if groups is None else groups
        self._firsts = np.where(self.groups < 0, rows, self.groups)
        self._units = np.where(self.groups < 0, cases.case_counts, self.groups == rows)
        self.folds = int(min(folds, self._units.sum()))
        order = np.argsort(cases.labels if cases.targets is None else cases.targets, kind="stable")
        self._ends = np.empty(len(cases))
        self._ends[order] = np.cumsum(self._units[order])

    def held_out(self, fold: int) -> Doubles:
        """The share of each row that the fold holds out."""
        ends = self._ends + (self.folds - 1 - fold)
        turns = ends // self.folds - (ends - self._units) // self.folds
        shares: Doubles = turns[self._firsts] / self._units[self._firsts]
        return shares
