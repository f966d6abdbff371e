"""A table of costs, with a row for each true class and a column for each answer."""

import math
import os
from collections.abc import Mapping
from typing import Any

from treegen.data.arrays import to_values
from treegen.data.block import concatenate
from treegen.data.notes import collecting
from treegen.data.sources import read_blocks
from treegen.errors import OptionError
from treegen.model.recipe import ReadOptions
from treegen.model.schema import Feature
from treegen.model.values.numbers import parse_number
from treegen.prose import quoted

# `True` and `1.0` name the classes that they would be in the data.
_spelled = Feature.of_categories("", []).read_cell


def cost_table(given: Any) -> dict[str, dict[str, float]]:
    """From the path of a table whose first column names the true classes, or nested mappings."""
    if isinstance(given, str | os.PathLike):
        given = _rows(given)
    if not isinstance(given, Mapping) or not all(isinstance(r, Mapping) for r in given.values()):
        raise OptionError("costs must be a file, or map each true class to each answer's cost.")
    return {
        true: {answer: _cost(true, answer, cost) for answer, cost in _by_class(row)}
        for true, row in _by_class(given)
    }


def _by_class(values: Mapping[Any, Any]) -> list[tuple[str, Any]]:
    return sorted({_spelled(name): value for name, value in values.items()}.items())


@collecting()
def _rows(path: str | os.PathLike[str]) -> dict[str, dict[str, Any]]:
    table = concatenate(list(read_blocks(path, ReadOptions(header=False))))
    # Classes may be numbers, which no reader would take for a header.
    (_, *answers), *lines = zip(*(to_values(column.cells) for column in table.columns.values()))
    rows: dict[str, dict[str, Any]] = {}
    for true, *costs in lines:
        if (name := _spelled(true)) in rows:
            raise OptionError(f"{table.source.name} has two rows for {quoted(name)}.")
        rows[name] = dict(zip(answers, costs))
    return rows


def _cost(true: str, answer: str, given: Any) -> float:
    cost = parse_number(str(given).strip())
    if cost is None or not math.isfinite(cost):
        raise OptionError(
            f"The cost of answering {quoted(answer)} for {quoted(true)} must be a plain number, "
            f"not {quoted(str(given))}."
        )
    return cost
