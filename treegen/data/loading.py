"""Any source of cases to a Dataset."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from treegen.data.dataset import CategoryColumn, Column, Dataset, NumberColumn
from treegen.data.text import text_column
from treegen.model.numbers import BLANKS, parse_number
from treegen.model.recipe import CaseOptions, ReadOptions
from treegen.model.schema import Feature


def load_dataset(data: Any, reading: ReadOptions, options: CaseOptions) -> Dataset:
    path = Path(data).resolve()
    with path.open(newline="", encoding=reading.encoding) as file:
        rows = list(csv.DictReader(file))
    label = options.label or list(rows[0])[-1]
    columns = {name: _column(name, [row[name] for row in rows], name == label) for name in rows[0]}
    target = columns.pop(label)
    assert isinstance(target, CategoryColumn)
    return Dataset(
        label,
        target.feature.values,
        target.codes - 1,
        np.ones(len(rows)),
        tuple(column for column in columns.values() if column),
        (path,),
        left_out={name: "an identifier" for name, column in columns.items() if not column},
        examples=tuple(rows[:1000]),
    )


def _column(name: str, cells: list[str], is_label: bool) -> Column | None:
    cells = [cell.strip(BLANKS) for cell in cells]
    values = sorted(set(cells) - {""})
    place = {value: i for i, value in enumerate(["", *values])}
    codes = np.array([place[cell] for cell in cells], np.int32)
    numbers = [parse_number(value) for value in values]
    if not is_label and None not in numbers:
        levels, ranks = np.unique(np.array(numbers, float) + 0.0, return_inverse=True)
        codes = np.append(0, ranks + 1).astype(np.int32)[codes]
        return NumberColumn(Feature(name, "number"), codes, levels)
    if not is_label and len(values) > max(50, len(cells) / 2):
        if not any(" " in value for value in values):
            return None
        return text_column(Feature(name, "text"), ["", *values], codes, ())
    return CategoryColumn(Feature(name, "category", tuple(values)), codes)
