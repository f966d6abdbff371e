"""Notes on what inference assumed, and on rows and values that look wrong."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from treegen.data.arrays import Mask, is_text, mask, matches
from treegen.data.block import Block
from treegen.data.dataset import Column, NumberColumn
from treegen.data.infer.categories import without_zero_fraction
from treegen.data.infer.distinct import DistinctCells
from treegen.data.infer.numbers import ParsedNumbers, rewritten
from treegen.data.names import excerpt, quoted_list
from treegen.errors import DataError
from treegen.model.expressions import Category, Input, Moment, Number
from treegen.model.schema import Feature
from treegen.model.values.numbers import BAND, CURRENCY, NO_BREAK, is_unit
from treegen.prose import listed, quoted

_NO_UNIT = "[-+0-9.,()'\u2019\u2212 \u00a0\u202f]"
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?([^-+0-9 ]{1,10})$"
_TOTAL = r"(?i)^\s*((grand |sub-? ?)?totals?|sum|summe|gesamt|average|mean):?\s*$"
_FEWEST_FRACTIONS = 5


def spelling_notes(features: Sequence[Feature]) -> Iterator[str]:
    inputs = sorted({e for f in features for e in f.inputs}, key=lambda each: each.of.column)

    def columns(chosen: Sequence[Input]) -> str:
        return quoted_list(each.of.column for each in chosen)

    if marked := [each for each in inputs if each.of.missing]:
        markers = sorted({marker for each in marked for marker in each.of.missing})
        yield f"Read {quoted_list(markers)} as missing in {columns(marked)}."
    for each in inputs:
        if isinstance(each, Moment) and "%y" in "".join(each.notations):
            yield f"Read the years in {columns([each])} as 1969 to 2068."
    if written := [each for each in inputs if isinstance(each, Number) and each.notations]:
        used = {name for each in written for name in each.notations}
        notations = sorted("bands, by their start" if name == BAND else name for name in used)
        yield f"Read numbers with {listed(notations)} in {columns(written)}."
    if varied := [each for each in inputs if isinstance(each, Category) and each.variants]:
        pairs = sorted(pair for each in varied for pair in each.variants.items())
        merged = listed([f"{excerpt(text)} as {excerpt(value)}" for text, value in pairs], 3)
        yield (
            f"Merged spellings that differ only in case or spacing in {columns(varied)}: "
            f"{merged}. --keep-case keeps them apart."
        )


def column_notes(parsed: ParsedNumbers, kind: str, is_guess: bool) -> Iterator[str]:
    cells, unparseable = parsed.cells, parsed.unparseable
    if is_guess:
        yield from _merged_decimals(cells) if kind == "number" else _quantities(cells, unparseable)
    if is_guess and kind in ("category", "identifier") and cells.declared is None:
        yield from _padded(parsed)
    if kind == "category" and 0 < cells.size(unparseable) < cells.size(parsed.known):
        yield (
            f"{quoted(cells.name)} is mostly numbers, but is read as categories since it holds "
            f"{quoted_list(cells.spellings(unparseable), 3)}; --missing can name a marker."
        )


def mixed_units(parsed: ParsedNumbers) -> Iterator[str]:
    cells = parsed.cells
    if not any(name.startswith((CURRENCY, "percent")) for name in parsed.notations):
        return
    amounts = cells.where(parsed.known & np.isfinite(parsed.values) & (parsed.values != 0))
    texts, _ = rewritten(
        amounts, [name for name in parsed.notations if name in (NO_BREAK, BAND) or is_unit(name)]
    )
    units = set(pc.unique(pc.replace_substring_regex(texts, _NO_UNIT, "")).to_pylist())
    # A bare amount is surely in the column's currency, but 0.4 beside 50% may be 40%.
    if len(units - {""}) > 1 or units == {"%", ""}:
        shown = " and ".join(excerpt(unit) if unit else "no unit" for unit in sorted(units)[-2:])
        yield f"{quoted(cells.name)} has numbers with {shown}, which treegen does not convert."


def _merged_decimals(cells: DistinctCells) -> Iterator[str]:
    """Versions 3.1 and 3.10 differ, though prices do not."""
    if not is_text(cells.distinct):
        return
    padded = cells.matching("^[0-9]+[.][0-9]?[1-9]0$", mask(pc.ends_with(cells.texts, "0")))
    duplicates = mask(pc.is_in(cells.texts, pc.ascii_rtrim(cells.where(padded), "0")))
    for short in cells.spellings(duplicates)[:1]:
        yield (
            f"{quoted(cells.name)} has both {short} and {short}0, which are one number. "
            "If they differ, as versions do, --categorical keeps them apart."
        )


def _quantities(cells: DistinctCells, unparseable: Mask) -> Iterator[str]:
    """Cells such as `12 kg` and `80 g` have an order, which categories and identifiers lose."""
    if np.count_nonzero(unparseable) < 10:
        return
    texts = cells.where(unparseable)
    # Codes such as 12A end in many ways.
    if (
        re.match(_WITH_UNIT, texts[0].as_py())
        and matches(texts, _WITH_UNIT).all()
        and 1 < len(pc.unique(pc.replace_substring_regex(texts, "[^A-Za-z]", ""))) <= 3
    ):
        yield (
            f"{quoted(cells.name)} holds numbers with several units, such as "
            f"{excerpt(pc.min(texts).as_py())}. Rules can compare them by size only in one."
        )


def _padded(parsed: ParsedNumbers) -> Iterator[str]:
    cells = parsed.cells
    if not parsed.unparseable.any() and parsed.known.sum() >= 10:
        for text in cells.spellings(cells.matching("^0[0-9]+$", parsed.known))[-1:]:
            yield (
                f"{quoted(cells.name)} is read as codes, for the leading zero in {excerpt(text)}. "
                f"If they are amounts, pass --numeric {quoted(cells.name)}."
            )


def other_scale(column: NumberColumn, learned: ParsedNumbers) -> Iterator[str]:
    """New records may write 12% as 0.12, as a workbook does. A few may well be that small."""
    name, cells, levels = quoted(column.feature.name), learned.cells, column.levels
    are_fractions = (np.abs(levels) <= 1).all() and (levels % 1).any()
    if "percent" in learned.notations and are_fractions and not matches(cells.texts, "%").any():
        doubt = f"{name} was learned from percentages, so 0.12 is read as 0.12%, not as 12%."
        if len(levels) >= _FEWEST_FRACTIONS:
            raise DataError(
                f"{doubt} Its cells here are all such fractions. Write each with its % sign."
            )
        yield doubt


def class_notes(label: Feature) -> Iterator[str]:
    classes = set(label.values)
    if len(classes) == 1:
        yield (
            f"Every case has the same {quoted(label.name)}, {excerpt(label.values[0])}, "
            "so there is nothing to tell apart."
        )
    for name in label.values:
        plain = without_zero_fraction(name.removesuffix("."))
        if plain != name and plain in classes:
            yield (
                f"The classes {excerpt(plain)} and {excerpt(name)} of {quoted(label.name)} "
                f"differ only by {'a period' if name == plain + '.' else 'decimals'}, "
                "and are kept apart."
            )
            break


def named_totals(table: Block, skipped: Mask) -> Iterator[str]:
    """Rows with a cell such as `Total`, among those where totals stand: last, or unlabelled."""
    ends = np.append(table.origins[1:] != table.origins[:-1], True)
    candidates = skipped | ends
    rows = candidates.nonzero()[0]
    found: set[int] = set()
    for name, column in table.where(candidates).columns.items():
        named = matches(column.cells, _TOTAL) if is_text(column.cells) else candidates[:0]
        # A value that other rows have is a category.
        if named.any() and matches(table.columns[name].cells, _TOTAL).sum() == named.sum():
            found.update(rows[named].tolist())
    return (_totals_note(table, row, skipped[row]) for row in sorted(found))


def summed_totals(table: Block, columns: Sequence[Column]) -> Iterator[str]:
    """Rows whose numbers are the sums of all the others."""
    numbers = [
        c
        for c in columns
        if isinstance(c, NumberColumn) and len(c.levels) > 3 and not c.feature.scale
    ]
    votes: Counter[int] = Counter()
    for column in numbers:
        top, second, lowest = map(float, column.levels[[-1, -2, 0]])
        if 0 < top < 1e100 and -1e100 < lowest and top >= 1.2 * second:
            counts = np.bincount(column.codes, minlength=len(column.levels) + 1)[1:]
            if math.isclose(counts @ column.levels, 2 * top, rel_tol=1e-4):
                votes[int(column.codes.argmax())] += 1
    return (_totals_note(table, row) for row, n in votes.items() if n >= min(2, len(numbers)))


def _totals_note(table: Block, row: int, is_skipped: bool = False) -> str:
    outcome = "is skipped" if is_skipped else "is read as a case; delete it if it is none"
    return f"{table.place([row])} looks like totals, and {outcome}."
