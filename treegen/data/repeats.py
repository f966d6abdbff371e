"""Telling a row's copies from the repeats that chance gives in a table of few values."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treegen.data.arrays import Mask
from treegen.data.canonical import Hashes, scramble
from treegen.data.dataset import CategoryColumn, Column, Dataset, NumberColumn, Rows, TextColumn
from treegen.data.names import folded

# Equal rows are copies where chance would give fewer than this many of them in the whole table.
_BEYOND_CHANCE = 0.1


def value_hashes(columns: Iterable[Column], count: int) -> Hashes:
    """A hash of each row, whatever its file, the order of its columns, or the rows beside it."""
    rows = np.zeros(count, np.uint64)
    for column in columns:
        if isinstance(column, NumberColumn):
            values = column.levels.view(np.uint64)
        else:
            texts = column.vocabulary if isinstance(column, TextColumn) else column.feature.values
            values = np.array([_text_hash(folded(text)) for text in texts], np.uint64)
        salt = np.uint64(_text_hash("".join(folded(column.feature.name).split())))
        values = scramble(scramble(scramble(values + salt)) + salt)
        if isinstance(column, TextColumn):
            rows += np.diff(np.append(np.uint64(0), values[column.words].cumsum())[column.starts])
        else:
            rows += np.append(np.uint64(0), values)[column.codes]
    return scramble(scramble(rows + np.uint64(1)))


def _text_hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def copy_groups(cases: Dataset) -> Rows:
    """For each row that chance would hardly repeat, the first of its copies, and for others -1.

    Labels have no say. Nor has a date, such as a snapshot's, where the rest is beyond chance.
    """
    groups = np.full(len(cases), -1)
    undated = tuple(column for column in cases.columns if not column.feature.is_dated)
    for columns in dict.fromkeys([cases.columns, undated]):
        hashes = value_hashes(columns, len(cases))
        _, firsts, equal = np.unique(hashes, return_index=True, return_inverse=True)
        are_copies = is_improbable(replace(cases, columns=columns), len(firsts))
        groups = np.where(are_copies, firsts[equal], groups)
    return groups


def is_improbable(cases: Dataset, draws: int) -> Mask:
    """The rows that so many draws would hardly give again, if the columns were independent."""
    categories = [column for column in cases.columns if isinstance(column, CategoryColumn)]
    finest = max(categories, key=lambda c: (c.value_count, c.feature.name), default=None)
    expected, own = np.full(len(cases), np.log(draws)), cases.case_counts / cases.case_counts.sum()
    for column in cases.columns:
        if isinstance(column, TextColumn):
            shares = np.bincount(column.words, np.repeat(own, np.diff(column.starts)))
            expected += np.diff(np.append(0, np.log(shares[column.words]).cumsum())[column.starts])
        # A town's region adds nothing to the town.
        elif not (isinstance(column, CategoryColumn) and finest and _follows(column, finest)):
            expected += np.log(np.bincount(column.codes, own)[column.codes])
    return expected < math.log(_BEYOND_CHANCE)


def _follows(column: CategoryColumn, other: CategoryColumn) -> bool:
    by_other = np.zeros(other.value_count + 1, np.int32)
    by_other[other.codes] = column.codes
    return column is not other and np.array_equal(by_other[other.codes], column.codes)
