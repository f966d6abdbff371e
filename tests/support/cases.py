"""Loading data in tests, and looking at the result as plain values."""

import csv
import io
import math
import sys
from dataclasses import fields

from treegen.data.dataset import CategoryColumn, NumberColumn
from treegen.data.loading import load_dataset
from treegen.model.recipe import CaseOptions, ReadOptions


def load(data, **options):
    reading = {f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
    return load_dataset(data, ReadOptions(**reading), CaseOptions(**options))


def values(column):
    """A value for each row: a number or None, a category or "", or a set of words."""
    if isinstance(column, NumberColumn):
        return [float(column.levels[code - 1]) if code else None for code in column.codes]
    if isinstance(column, CategoryColumn):
        return [column.feature.values[code - 1] if code else "" for code in column.codes]
    spans = zip(column.starts, column.starts[1:])
    return [{column.vocabulary[word] for word in column.words[start:end]} for start, end in spans]


def cases(dataset):
    """The values of each feature and of the label, by name."""
    labels = [dataset.classes[code] for code in dataset.labels]
    return {c.feature.name: values(c) for c in dataset.columns} | {dataset.label: labels}


def features(dataset):
    return {column.feature.name: column.feature for column in dataset.columns}


def as_read(feature, records):
    """What the feature reads from raw records, in the form that `values` gives."""
    found = [feature.read(record) for record in records]
    if feature.kind != "number":
        return found
    largest = sys.float_info.max
    return [None if math.isnan(x) else max(-largest, min(x, largest)) for x in found]


def assert_reads_back(dataset, records):
    for column in dataset.columns:
        assert as_read(column.feature, records) == values(column), column.feature


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def saved(folder, content, name="cases.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def raw_rows(path, **dialect):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def labelled(cells, labels="ab"):
    """Records of a column x, beside one that is always a feature."""
    return [{"x": x, "other": "k", "y": labels[i % len(labels)]} for i, x in enumerate(cells)]


def pipe(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
