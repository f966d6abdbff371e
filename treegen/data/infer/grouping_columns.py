"""Columns that group, order or segment cases. Unlike a feature, none is ever left out."""

from collections.abc import Mapping

import numpy as np

from treegen.data.block import Block, RawColumn
from treegen.data.dataset import Column
from treegen.data.infer.categories import category_column
from treegen.data.infer.dates import are_times, infer_moments
from treegen.data.infer.distinct import DistinctCells
from treegen.data.infer.guessing import are_dates, are_numbers
from treegen.data.infer.numbers import parse_numbers
from treegen.data.infer.readings import number_column
from treegen.model.expressions import Part
from treegen.model.recipe import ReadOptions
from treegen.model.schema import Feature


def extra_column(
    name: str, raw: RawColumn, table: Block, reading: ReadOptions, formats: Mapping[str | None, str]
) -> Column:
    """Dates and times are numbers of seconds, and their feature `is_dated`."""
    cells = DistinctCells(name, raw, reading.missing)
    parsed = parse_numbers(cells, reading.decimal)
    if cells.declared == "date" or are_dates(parsed) or (cells.present.any() and are_times(cells)):
        found = infer_moments(cells, formats.get(name, formats.get(None)), table)
        if not found.unparseable.any():
            seconds = 86_400 * np.nan_to_num(found.days) + found.seconds
            return number_column(Feature(name, Part(found.source, "date")), seconds[cells.codes])
    # Past 2**53, two long identifiers could be one double.
    if are_numbers(parsed) and not parsed.unparseable.any() and not any(abs(parsed.values) > 2**53):
        return parsed.disambiguated(None, table).column(table)
    return category_column(cells, keep_case=False)
