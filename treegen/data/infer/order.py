"""Values that have an order but are no plain numbers: bands, units, and `--ordered`."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from treegen.data.block import Block
from treegen.data.dataset import NumberColumn
from treegen.data.infer.categories import missing_cells
from treegen.data.infer.distinct import DistinctCells
from treegen.data.infer.numbers import ParsedNumbers, parse_numbers, rewritten
from treegen.data.names import find_column, folded, quoted_list
from treegen.errors import DataError, OptionError
from treegen.model.expressions import Category, Rank
from treegen.model.schema import Feature
from treegen.model.values.numbers import BAND, BLANKS, NO_BREAK, UNIT, is_unit, parse_number
from treegen.model.values.spellings import plain_number
from treegen.prose import quoted

_LAST_WORDS = re.compile(
    r"[0-9+][ \u00a0]?((?!or |and |[, \u00a0])[^-+0-9]+?)(?: (?:or|and) [a-z]+)?$"
)
_END = "-?[$\u00a3\u20ac]?(?:[0-9.,]*[0-9]|inf)"
_RANGE = re.compile(f"[(\\[]?{_END}(?: ?[-\u2013] ?| to |, )({_END})[)\\]]?")
_OPEN_RANGE = re.compile(f"[^-+0-9(\\[]+{_END}|{_END}(?: ?[+]| (?:or|and) [a-z]+)")
_QUANTITY = r"^[^0-9]{0,11}[0-9][^:]{0,40}$"


def parse_quantities(plain: ParsedNumbers, decimal: str | None) -> ParsedNumbers | None:
    """The cells as numbers, if all are bands that do not overlap or numbers with one unit."""
    cells, odd = plain.cells, plain.unparseable
    if not odd.any() or not re.match(_QUANTITY, cells.texts[int(odd.argmax())].as_py()):
        return None
    sample = cells.where(odd)[:1000].to_pylist()
    words = {found[1] for text in sample if (found := _LAST_WORDS.search(text))} - {")", "]"}
    units = [UNIT + w for w in sorted(words) if len(w) < 3 or w[-1] != "s" or w[:-1] not in words]
    # `months` alone also stands for `month`, but `ms` does not for `m`.
    units = [re.sub("(?<=[a-z]{3})s$", "", unit) for unit in units]
    if len({unit.lower() for unit in units}) > 1 or not all(map(is_unit, units)):
        return None
    texts, notations = rewritten(cells.texts, (NO_BREAK, BAND, *units))
    parsed = parse_numbers(cells.respelled(texts), decimal)
    if parsed.unparseable.any() or len(np.unique(parsed.values[parsed.known])) < 2:
        return None
    if BAND in notations and not _are_bands(cells.texts.to_pylist(), words, parsed):
        return None
    # A bare number beside `3a` is a code, though none of anything needs no unit.
    if BAND not in notations and np.nan_to_num(plain.values).any():
        return None
    return replace(parsed, cells=cells, notations=(*notations, *parsed.notations))


def _are_bands(texts: Sequence[str], units: set[str], parsed: ParsedNumbers) -> bool:
    """Scores, telephone numbers and part numbers run backwards or overlap."""
    unit = "|".join(map(re.escape, sorted(units, key=len, reverse=True)))
    ends = {}
    for text, low in compress(zip(texts, parsed.values.tolist()), parsed.known):
        bare = (
            re.sub(f"(?<=[0-9+]) ?(?:{unit})(?=$|[ +-])", "", text.replace("\u00a0", " "))
            if units
            else text
        )
        found = _RANGE.fullmatch(bare)
        high = (
            low
            if _OPEN_RANGE.fullmatch(bare)
            else parse_number(found[1] if found else bare, parsed.notations)
        )
        if high is None or high < low:
            return False
        ends[bare.replace(" ", "")] = low, high
    return all(a[0] < b[0] and a[1] <= b[0] for a, b in pairwise(sorted(ends.values())))


def declared_orders(given: Sequence[str], table: Block) -> dict[str, tuple[str, ...]]:
    """The values of each `--ordered` column, which are written as a row of CSV is."""
    orders: dict[str, tuple[str, ...]] = {}
    for entry in given:
        name, _, row = entry.partition("=")
        values = tuple(v.strip(BLANKS) for v in next(csv.reader([row], skipinitialspace=True), []))
        if len(values) < 2 or not all(values) or len(set(values)) < len(values):
            raise OptionError(
                "--ordered takes a column and two or more values, each once, such as size=S,M,L, "
                f"not {quoted(entry)}."
            )
        name = find_column(name, table.named, table.source.name, "--ordered")
        if orders.setdefault(name, values) != values:
            raise OptionError(f"--ordered gives two orders for {quoted(name)}. Give one.")
    return orders


def ordered_column(cells: DistinctCells, values: tuple[str, ...], table: Block) -> NumberColumn:
    texts = cells.texts.to_pylist()
    absent = missing_cells(cells) & ~np.isin(texts, values)
    alike = {plain_number(value) or folded(value): value for value in values}
    spelled = {text for text, is_absent in zip(texts, absent) if not is_absent}.difference(values)
    variants = {t: alike.get(plain_number(t) or folded(t), "") for t in sorted(spelled)}
    if unlisted := [text for text, value in variants.items() if not value]:
        raise DataError(
            f"{table.place(cells.rows(np.isin(texts, unlisted)))}: {quoted(cells.name)} holds "
            f"{quoted_list(unlisted)}, which --ordered does not list."
        )
    cell = cells.cell(absent, *() if variants else ("string", "integer"))
    category = Category(cell, values, variants, ignores_case=True)
    feature = Feature(cells.name, Rank(category))
    return ranked(feature, cells, list(map(Feature(cells.name, category).read_cell, texts)))


def ranked(feature: Feature, cells: DistinctCells, values: Sequence[str]) -> NumberColumn:
    """The column in which each distinct cell has its value's place. An unseen one has none."""
    codes = np.array([feature.codes.get(value, 0) for value in values], np.int32)
    return NumberColumn(feature, codes[cells.codes], np.arange(1.0, len(feature.values) + 1))
