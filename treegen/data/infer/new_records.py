"""Encoding new records under the features and classes that a model has already learned."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from treegen.data.arrays import is_text, to_values
from treegen.data.block import Block, RawColumn
from treegen.data.dataset import CategoryColumn, Column
from treegen.data.infer import checks
from treegen.data.infer.categories import encode_categories, missing_cells, without_zero_fraction
from treegen.data.infer.dates import parse_moments
from treegen.data.infer.distinct import DistinctCells
from treegen.data.infer.numbers import (
    ParsedNumbers,
    parse_as_learned,
    parse_numbers,
)
from treegen.data.infer.order import ranked
from treegen.data.infer.readings import reading_column
from treegen.data.infer.text import text_column
from treegen.data.names import folded, quoted_list
from treegen.data.notes import note
from treegen.errors import DataError
from treegen.model.recipe import ReadOptions
from treegen.model.schema import Feature
from treegen.prose import quoted
from treegen.threads import in_parallel


def encode_features(
    features: Sequence[Feature], raw: Mapping[str, RawColumn], block: Block, reading: ReadOptions
) -> tuple[dict[str, Column], dict[str, dict[str, int]]]:
    """Each feature as `Feature.read` gives it, and the counts of its unseen values.

    `raw` is by the names of the features' columns.
    """
    zones = {source.name: source.zone for feature in features for source in feature.sources}
    found = in_parallel(lambda n: _cells(n, raw[n].in_zone(zones.get(n)), reading), list(raw))
    cells = {each.name: each for each in found}
    moments = {s: parse_moments(cells[s.name], s) for s in {s for f in features for s in f.sources}}
    numeric = [f for f in features if f.kind == "number" and not f.reading]
    parsed = in_parallel(lambda f: _numbers(f, cells[f.name], block, reading.decimal), numeric)
    encoded = in_parallel(lambda pair: pair[0].column(block, pair[1]), list(zip(parsed, numeric)))
    columns: dict[str, Column] = {}
    unseen: dict[str, Counter[str]] = defaultdict(Counter)
    for learned, column in zip(parsed, encoded):
        note(*checks.other_scale(column, learned))
        columns[column.feature.name] = column
    for feature in (f for f in features if f.name not in columns):
        if read := [moments[source] for source in feature.sources]:
            for each in read:
                lacks_day = np.isnan(each.days) & ~np.isnan(each.seconds)
                if (bad := each.unparseable | (lacks_day & (feature.reading != "time"))).any():
                    raise each.refusal(block, bad)
            columns[feature.name] = reading_column(feature, read)
            continue
        own = cells[feature.name]
        marked = replace(feature, missing=(*feature.missing, *own.markers))
        if feature.kind == "text":
            columns[feature.name] = text_column(marked, own)
            continue
        values = _categories(marked, own, raw[feature.name].typed)
        for place, value in enumerate(values):
            if value and value not in feature.codes:
                unseen[feature.name][value] += int(own.counts[place])
        columns[feature.name] = (ranked if feature.reading else encode_categories)(
            feature, own, values
        )
    return columns, {name: dict(sorted(counts.items())) for name, counts in unseen.items()}


def _numbers(
    feature: Feature, cells: DistinctCells, block: Block, decimal: str | None
) -> ParsedNumbers:
    """In the learned notation, unless `--decimal` names another mark than it has."""
    learned, mark = parse_as_learned(cells, feature), _decimal_mark(feature)
    if decimal is not None and decimal != mark:
        other = parse_numbers(cells, decimal)
        values = np.where(
            other.unparseable | np.isnan(learned.values) & ~learned.unparseable,
            learned.values,
            other.values,
        )
        return replace(learned, values=values, unparseable=learned.unparseable & other.unparseable)
    # Dropping a thousands point makes 125 of 0.125, and leaves nothing unparseable.
    if {"thousands point", "thousands comma"}.intersection(feature.notations) and not cells.floats:
        sign = "[.]" if mark == "," else ","
        fraction = f"^[^0-9]*(0|[0-9]{{4,}}){sign}[0-9]|{sign}([0-9]{{4}}|[0-9]{{1,2}}$)"
        if is_text(cells.distinct) and (bad := cells.matching(fraction, cells.present)).any():
            raise DataError(
                f"{block.place(cells.rows(bad))}: {quoted(feature.name)} holds "
                f"{quoted_list(cells.spellings(bad), 3)}, but was learned with {quoted(mark)} as "
                "its decimal mark. If this file has another, name it with --decimal."
            )
    return learned


def encode_labels(
    name: str, raw: RawColumn, classes: Sequence[str], reading: ReadOptions
) -> CategoryColumn:
    """True labels, which match the classes despite case, spacing and a trailing `.0`."""
    cells = _cells(name, raw, reading)
    feature = Feature(name, "category", tuple(classes))
    by_fold = {without_zero_fraction(folded(value)): value for value in classes}
    by_fold |= {folded(value): value for value in classes}

    def nearest(text: str) -> str:
        fold = folded(text)
        return by_fold.get(fold) or by_fold.get(without_zero_fraction(fold), text)

    values = [
        text if text in feature.codes else "" if is_missing else nearest(text)
        for text, is_missing in zip(_categories(feature, cells, raw.typed), missing_cells(cells))
    ]
    return encode_categories(feature, cells, values)


def _categories(feature: Feature, cells: DistinctCells, typed: bool) -> list[str]:
    """The value of each distinct cell."""
    values = map(feature.category, to_values(cells.distinct))
    return [feature.typed_values.get(value, value) for value in values] if typed else list(values)


def _decimal_mark(feature: Feature) -> str:
    return "," if {"decimal comma", "thousands point"}.intersection(feature.notations) else "."


def _cells(name: str, raw: RawColumn, reading: ReadOptions) -> DistinctCells:
    """Training settled what a bare NA is, since emitted code cannot see a cell's quotes."""
    return DistinctCells(name, replace(raw, missing=()), reading.missing)
