"""Cells to categories, with one value for spellings that differ only in case or spacing."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from treegen.data.arrays import Mask, is_in, matches
from treegen.data.block import MISSING_MARKERS
from treegen.data.dataset import CategoryColumn
from treegen.data.infer.distinct import DistinctCells
from treegen.data.infer.numbers import PLAIN
from treegen.data.names import folded
from treegen.model.expressions import Category
from treegen.model.schema import Feature


def without_zero_fraction(text: str) -> str:
    """`1` for the `1.0` that pandas writes in a column with gaps."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)


def category_column(cells: DistinctCells, keep_case: bool) -> CategoryColumn:
    absent = missing_cells(cells)
    texts = cells.texts.to_pylist()
    counts: Counter[str] = Counter()
    for text, count, is_absent in zip(texts, cells.counts.tolist(), absent.tolist()):
        if not is_absent:
            counts[text] += count
    cell = cells.cell(absent, "string", "boolean", "integer")
    declared = [v for v in cells.order if v not in ("", "?", *cells.markers, *cell.missing)]
    value_of = _values([*declared, *counts], counts, str if keep_case else folded)
    in_order = [*map(value_of.__getitem__, declared), *sorted(value_of.values())]
    variants = {text: value_of[text] for text in sorted(counts) if value_of[text] != text}
    cell = replace(cell, type="") if variants else cell
    values = tuple(dict.fromkeys(in_order))
    feature = Feature(cells.name, Category(cell, values, variants, ignores_case=not keep_case))
    return encode_categories(feature, cells, [value_of.get(text, "") for text in texts])


def encode_categories(
    feature: Feature, cells: DistinctCells, values: Sequence[str]
) -> CategoryColumn:
    """The column in which each distinct cell has its value. New values extend the feature."""
    unseen = sorted(set(values).difference(feature.values, [""]))
    feature = feature.changed(Category, values=(*feature.values, *unseen)) if unseen else feature
    code_of = {value: code for code, value in enumerate(("", *feature.values))}
    codes = np.array([code_of[value] for value in values], np.int32)
    return CategoryColumn(feature, cells.recoded(codes))


def missing_cells(cells: DistinctCells) -> Mask:
    """`NA` is Namibia among words, but is missing among codes such as 01 and 02."""
    markers = is_in(pc.ascii_lower(cells.texts), MISSING_MARKERS) & cells.present
    others = cells.present & ~markers
    if markers.any() and others.any() and matches(cells.where(others), PLAIN).all():
        return ~others
    return ~cells.present


def _values(
    spellings: Iterable[str], counts: Counter[str], key: Callable[[str], str]
) -> dict[str, str]:
    """Each spelling's value, which is the commonest spelling with its key, or the shortest."""
    values: dict[str, str] = {}
    ranked = sorted(spellings, key=lambda text: (-counts[text], len(text.encode()), text))
    return {text: values.setdefault(key(text), text) for text in ranked}
