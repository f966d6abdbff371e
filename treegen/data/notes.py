"""Sentences on what reading assumed, and on rows and values that look wrong."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from treegen.data.arrays import Mask, is_text, matches, picked
from treegen.data.block import Block
from treegen.data.cells import Cells
from treegen.data.dataset import Column, NumberColumn
from treegen.data.names import excerpt, quoted_list
from treegen.data.numerals import Numerals
from treegen.model.schema import Feature
from treegen.prose import counted, listed, quoted

_NO_UNIT = "[-+0-9.,()'\u2019\u2212 \u00a0\u202f]"
_TOTAL = r"(?i)^\s*((grand |sub-? ?)?totals?|sum|summe|gesamt|average|mean):?\s*$"


def spelling_notes(features: Sequence[Feature]) -> Iterator[str]:
    if marked := [feature for feature in features if feature.missing]:
        markers = sorted({marker for feature in marked for marker in feature.missing})
        yield f"Read {quoted_list(markers)} as missing in {_names(marked)}."
    if written := [feature for feature in features if feature.notations]:
        notations = sorted({name for feature in written for name in feature.notations})
        yield f"Read numbers with {listed(notations)} in {_names(written)}."
    if varied := [feature for feature in features if feature.variants]:
        pairs = sorted(pair for feature in varied for pair in feature.variants.items())
        merged = listed([f"{excerpt(text)} as {excerpt(value)}" for text, value in pairs], 3)
        yield (
            f"Merged spellings that differ only in case or spacing in {_names(varied)}: "
            f"{merged}. --keep-case keeps them apart."
        )


def mostly_numbers(cells: Cells, numerals: Numerals) -> Iterator[str]:
    if numerals.strays.any() and cells.size(numerals.known) > cells.size(numerals.strays):
        yield (
            f"{quoted(cells.name)} is mostly numbers, but is read as categories since it holds "
            f"{quoted_list(cells.spellings(numerals.strays), 3)}; --missing can name a marker."
        )


def mixed_units(cells: Cells, numerals: Numerals) -> Iterator[str]:
    if not {"currency code", "currency", "percent"}.intersection(numerals.notations):
        return
    texts = picked(cells.texts, numerals.known & (numerals.values != 0))
    units = set(pc.unique(pc.replace_substring_regex(texts, _NO_UNIT, "")).to_pylist())
    # A bare amount is surely in the column's currency, but 0.4 beside 50% may be 40%.
    if len(units - {""}) > 1 or units == {"%", ""}:
        shown = " and ".join(excerpt(unit) if unit else "no unit" for unit in sorted(units)[-2:])
        yield f"{quoted(cells.name)} has numbers with {shown}, which are read without converting."


def class_notes(label: Feature) -> Iterator[str]:
    classes = set(label.values)
    if twins := [name for name in label.values if name + "." in classes]:
        yield (
            f"The classes {excerpt(twins[0])} and {excerpt(twins[0] + '.')} of "
            f"{quoted(label.name)} differ only by a period, and are kept apart."
        )


def rows_named_total(table: Block, skipped: Mask) -> list[int]:
    """Rows with a cell such as `Total`, among those where totals stand: last, or unlabelled."""
    ends = np.append(table.origins[1:] != table.origins[:-1], True)
    suspects = skipped | ends
    rows = suspects.nonzero()[0]
    found: set[int] = set()
    for name, column in table.where(suspects).columns.items():
        named = matches(column.cells, _TOTAL) if is_text(column.cells) else suspects[:0]
        # A value that other rows have is a category.
        if named.any() and matches(table.columns[name].cells, _TOTAL).sum() == named.sum():
            found.update(rows[named].tolist())
    return sorted(found)


def rows_of_sums(columns: Sequence[Column]) -> list[int]:
    """Rows whose numbers are the sums of all the others."""
    numbers = [c for c in columns if isinstance(c, NumberColumn) and len(c.levels) > 3]
    votes: Counter[int] = Counter()
    for column in numbers:
        top, second, lowest = map(float, column.levels[[-1, -2, 0]])
        if 0 < top < 1e100 and -1e100 < lowest and top >= 1.2 * second:
            counts = np.bincount(column.codes, minlength=len(column.levels) + 1)[1:]
            if math.isclose(counts @ column.levels, 2 * top, rel_tol=1e-4):
                votes[int(column.codes.argmax())] += 1
    return [row for row, count in votes.items() if count >= min(2, len(numbers))]


def totals_note(place: str, is_skipped: bool) -> str:
    outcome = "is skipped" if is_skipped else "is read as a case; delete it if it is none"
    return f"{place} looks like totals, and {outcome}."


def skipped_note(table: Block, skipped: Mask, cause: str) -> str:
    rows = skipped.nonzero()[0]
    return f"Skipped {counted(len(rows), 'row')} {cause}: {table.place(rows)}."


def condensed(notes: Sequence[str], most: int = 20) -> tuple[str, ...]:
    """The notes once each, and not so many that they bury the summary."""
    distinct = list(dict.fromkeys(notes))
    if len(distinct) > most:
        distinct[most // 2 : -most // 2] = [f"({len(distinct) - most:,} more notes are not shown.)"]
    return tuple(distinct)


def _names(features: Sequence[Feature]) -> str:
    return quoted_list(sorted(feature.name for feature in features))
