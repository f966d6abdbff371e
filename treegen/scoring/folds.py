"""Which cases each fold learns from and is tested on, whatever the order of the file's rows."""

import re

import numpy as np

from treegen.data.canonical import CanonicalOrder
from treegen.data.dataset import CategoryColumn, Codes, Column, Dataset, Doubles, NumberColumn, Rows
from treegen.data.folds import Deal
from treegen.data.infer.readings import number_column
from treegen.data.names import quoted_list
from treegen.errors import DataError, OptionError
from treegen.model.schema import Feature
from treegen.progress import warn
from treegen.prose import counted, quoted
from treegen.scoring.held_out import Roles
from treegen.scoring.outcomes import Array

# The fold of the earliest cases, which are only learned from, and of those with no time.
_PAST, _UNDATED = -1, np.iinfo(np.int32).max
# A smaller share of copies hardly moves a figure.
_NOTABLE_COPIES = 0.02


class Folds:
    """`copies` has a value that a row shares with its own copies, where no option groups the rows."""

    def __init__(self, dataset: Dataset, count: int, roles: Roles) -> None:
        if count < (fewest := 1 if roles.time else 2):
            raise OptionError(f"--folds must be at least {fewest}, not {count}.")
        if len(dataset) < 2:
            raise DataError("Cross-validation needs at least 2 cases, and the data has 1.")
        self._roles = roles
        rows = _ordered_rows(dataset)
        self._groups = None if roles.group is None else _groups(dataset.extras[roles.group], rows)
        self.copies: Column | None = None
        self._deal, self._places = None, np.argsort(rows)
        if roles.time is not None:
            self._numbers = _by_time(dataset.extras[roles.time], count)
        elif self._groups is not None:
            self._numbers = _by_group(dataset, self._groups, count)
        else:
            self._deal, copies = _dealt(dataset.take(rows), count)
            self.copies, self.count = copies.take(self._places), self._deal.folds
            return
        self.count = int(self._numbers[self._numbers != _UNDATED].max()) + 1

    def shares(self, fold: int) -> tuple[Doubles, Doubles]:
        """How much of each row is learned from, and how much is tested on."""
        if self._deal:
            held_out = self._deal.held_out(fold)[self._places]
            return 1 - held_out, held_out
        is_tested = self._numbers == fold
        is_learned = self._numbers < fold if self._roles.time else ~is_tested
        if self._groups is not None:
            is_learned &= ~np.isin(self._groups, self._groups[is_tested])
        if not is_learned.any():
            raise DataError(
                f"Fold {fold + 1} has nothing to learn from, since it tests every group of "
                f"{quoted(self._roles.group or '')} that came before. Leave out --group."
            )
        return is_learned.astype(float), is_tested.astype(float)


def _strata(dataset: Dataset) -> Array:
    return dataset.labels if dataset.targets is None else dataset.targets


def _codes(column: Column) -> Codes:
    assert isinstance(column, NumberColumn | CategoryColumn)
    return column.codes


def _ordered_rows(dataset: Dataset) -> Rows:
    """The canonical order, in which cases that are equal to the learner go by their extras."""
    order = CanonicalOrder(dataset)
    if not dataset.extras:
        return order.rows
    keys: list[Array] = [*map(_codes, dataset.extras.values()), dataset.weights]
    return order.rows[np.lexsort([*(key[order.rows] for key in keys), order.hashes])]


def _groups(column: Column, rows: Rows) -> Rows:
    """Each case's group, from 0. A case with no value is a group by itself."""
    codes, name = _codes(column).copy(), quoted(column.feature.name)
    if len(alone := rows[codes[rows] == 0]):
        warn(f"{name} is empty in {counted(len(alone), 'case')}. Each is a group by itself.")
        codes[alone] = column.value_count + 1 + np.arange(len(alone))
    distinct, groups = np.unique(codes, return_inverse=True)
    if len(distinct) < 2:
        raise DataError(f"--group needs at least 2 groups, and {name} has one value.")
    return groups


def _dealt(cases: Dataset, count: int) -> tuple[Deal, Column]:
    """The deal of cases in canonical order, and the first copy of each that has any."""
    deal, rows = Deal(cases, count), np.arange(len(cases))
    if deal.folds < 2:
        deal = Deal(cases, count, rows)
    copies = np.count_nonzero((deal.groups >= 0) & (deal.groups != rows))
    if copies >= _NOTABLE_COPIES * len(cases):
        warn(
            f"Found {counted(int(copies), 'copy', 'copies')} of other rows. Each stays in one fold "
            "with its original, unless --group says which rows belong together."
        )
    sizes = np.bincount(deal.groups + 1, cases.case_counts)[deal.groups + 1]
    firsts = np.where((deal.groups >= 0) & (sizes > 1), deal.groups, np.nan)
    return deal, number_column(Feature.of_numbers("copies"), firsts)


def _by_group(dataset: Dataset, groups: Rows, count: int) -> Codes:
    """Groups are dealt to and fro, by their rarest class or lowest number, and then by size."""
    sizes, strata = np.bincount(groups), _strata(dataset)
    if dataset.targets is None:
        strata = np.bincount(strata).argsort(kind="stable").argsort()[strata]
    lowest = np.full(len(sizes), np.inf)
    np.minimum.at(lowest, groups, strata)
    order = np.lexsort((np.random.RandomState(0).permutation(len(sizes)), -sizes, lowest))
    turns = np.arange(len(sizes)) % (2 * count)
    folds = np.empty(len(sizes), np.int32)
    folds[order] = np.minimum(turns, 2 * count - 1 - turns)
    return folds[groups]


def _by_time(column: Column, count: int) -> Codes:
    """The later half of the cases, in periods of about equal size. One time is never split."""
    codes, name = _times(column), quoted(column.feature.name)
    if undated := int(np.count_nonzero(codes == 0)):
        warn(f"Skipped {counted(undated, 'case')} with no value for {name}.")
    times, sizes = np.unique(codes[codes > 0], return_counts=True)
    if len(times) < 2:
        raise DataError(f"--time needs at least 2 different times, and {name} has {len(times)}.")
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    periods = np.maximum((2 * middles - 1) * count // 1, _PAST)
    periods[0], periods[-1] = _PAST, max(periods[-1], 0)
    folds = np.full(column.value_count + 1, _UNDATED, np.int32)
    folds[times] = np.unique(periods, return_inverse=True)[1] + _PAST
    return folds[codes]


def _times(column: Column) -> Codes:
    """Codes that rise with time. Texts do so if they have one form that starts with the year."""
    if not isinstance(column, CategoryColumn):
        return _codes(column)
    values = column.feature.values
    forms = {re.sub("[0-9]", "0", value) for value in values}
    if len(forms) > 1 or not all(re.match("0000[^0]+0", form) for form in forms):
        raise DataError(
            f"--time needs numbers, dates, or periods such as 2025-03 or 2025Q1, and "
            f"{quoted(column.feature.name)} has {quoted_list(values, 3)}."
        )
    ranks = np.argsort(np.argsort(np.array(values))) + 1
    return np.append(0, ranks).astype(np.int32)[column.codes]
