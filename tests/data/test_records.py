"""Reading new records for a model, and writing them out with their labels."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from support.cases import as_read, csv_text, pipe, saved, values
from support.features import feature_of

from treegen.data.notes import UnseenValues
from treegen.data.readers import delimited, objects
from treegen.data.records import read_records
from treegen.data.writing import CsvWriter
from treegen.errors import DataError
from treegen.model.recipe import ReadOptions

SIZE = feature_of("net size", "number")
PRICE = feature_of("price", "number", notations=("thousands point", "decimal comma"))
COST = feature_of("cost", "number", notations=("thousands comma",))
RATE = feature_of("rate", "number", notations=("percent",))
COLOUR = feature_of("colour", "category", ("red", "TRUE"), missing=("?",), variants={"RED": "red"})
MESSAGE = feature_of("message", "text")


def batches(data, *features, **keywords):
    return list(read_records(data, features, ReadOptions(), **keywords))


def read(data, feature):
    return [v for batch in batches(data, feature) for v in values(batch.columns[feature.name])]


def written(data, *features, name="label"):
    stream = io.BytesIO()
    writer = CsvWriter(stream)
    for batch in batches(data, *features):
        writer.write(batch, {name: (["no", "yes"], np.ones(len(batch), np.int32))})
    return stream.getvalue().decode()


def test_categories_mean_what_the_feature_says():
    records = [{"colour": cell} for cell in [" red", "RED", "Red", "?", None, "blue", True]]
    assert read(records, COLOUR) == as_read(COLOUR, records)
    (batch,) = batches(records, COLOUR)
    assert batch.unseen == {"colour": {"blue": 1}}
    assert batch.columns["colour"].feature.values == ("red", "TRUE", "blue")


def test_a_frame_keeps_its_types_and_its_empty_rows():
    frame = pd.DataFrame({"colour": [True, None], "net size": [1.5, None]})
    assert (read(frame, COLOUR), read(frame, SIZE)) == (["TRUE", ""], [1.5, None])
    assert written(frame, SIZE) == "colour,net size,label\ntrue,1.5,yes\n,,yes\n"


@pytest.mark.parametrize(
    ("feature", "cells", "expected"),
    [
        (SIZE, ["1.234", "NA", "?", "007"], [1.234, None, None, 7]),
        (PRICE, ["52.000", "1,234"], [52000, 1.234]),
        (COST, ["2,125", "1.5"], [2125, 1.5]),
    ],
)
def test_numbers(feature, cells, expected, tmp_path):
    path = saved(tmp_path, csv_text([(feature.name, "x"), *zip(cells, "abcd")], delimiter=";"))
    assert read(path, feature) == expected


@pytest.mark.parametrize(
    ("feature", "cell"),
    [
        *((SIZE, cell) for cell in ("$1,200.50", "1,5", "90%")),
        *((PRICE, cell) for cell in ("52.000 \u20ac", "3.14159", "0.125")),
        (COST, "3,14159"),
    ],
)
def test_a_notation_that_training_lacked_is_refused_and_not_guessed(feature, cell):
    with pytest.raises(DataError, match=re.escape(f'"{cell}"')):
        read([{feature.name: cell}], feature)


@pytest.mark.parametrize(
    ("feature", "cells", "note"),
    [
        (RATE, [0.9, 0.05], "was learned from percentages"),
        (RATE, ["0.9", "1"], "was learned from percentages"),
        (RATE, ["0.9%", "0.05%"], None),
        (RATE, [90, 0.5], None),
    ],
)
def test_percentages_on_another_scale_earn_a_note(feature, cells, note):
    (batch,) = batches([{feature.name: cell} for cell in cells], feature)
    assert [note in text for text in batch.notes] == ([True] if note else [])


def test_a_few_unseen_values_are_named(monkeypatch):
    monkeypatch.setattr(objects, "BLOCK_ROWS", 2)
    unseen = UnseenValues()
    for batch in batches([{"colour": cell} for cell in ["e", "red", *"dcbaa"]], COLOUR):
        unseen.add(batch.unseen)
    assert list(unseen.notes()) == [
        '6 unseen values took an else branch: 6 in "colour" ("a", "b", "c", ...).'
    ]


def test_rules_from_a_file_without_a_header_ask_for_the_flag(tmp_path):
    with pytest.raises(DataError, match='no column "column1".*--no-header'):
        read(saved(tmp_path, "12.5\n7\n"), feature_of("column1", "number"))


def test_a_cell_that_is_no_number_is_an_error(tmp_path):
    with pytest.raises(DataError, match='row 3: "net size" is a column of numbers, .* "big"'):
        read(saved(tmp_path, "net size\n1\nbig\n"), SIZE)


def test_names_match_loosely_and_an_exact_match_wins(tmp_path):
    assert read(saved(tmp_path, "x, NetSize \na,1\n"), SIZE) == [1]
    assert read(saved(tmp_path, "Net Size,net size\n1,2\n"), SIZE) == [2]
    with pytest.raises(DataError, match='no column "net size", which .* Did you mean "net sise"'):
        read(saved(tmp_path, "net sise,x\n1,2\n"), SIZE)


def test_labels_fold_onto_the_classes():
    records = [{"Result": cell} for cell in ["PLAY ", "stay  in", "", "golf"]]
    (batch,) = batches(records, label="result", classes=("Play", "Stay in"))
    assert values(batch.labels) == ["Play", "Stay in", "", "golf"]
    assert list(batch.labels.codes) == [1, 2, 0, 3]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (("1", "10"), ["1", "1", "10", "010"]),
        (("1.0", "10.0"), ["1.0", "1.0", "10.0", "010"]),
        (("1", "1.0"), ["1", "1.0", "10.00", "010"]),
    ],
)
def test_a_whole_number_is_its_class_with_or_without_decimals(classes, expected):
    records = [{"y": cell} for cell in ["1", "1.0", "10.00", "010"]]
    (batch,) = batches(records, label="y", classes=classes)
    assert values(batch.labels) == expected


def test_records_are_read_only_as_they_are_needed(monkeypatch):
    monkeypatch.setattr(objects, "BLOCK_ROWS", 10)
    records = ({"net size": i} for i in range(1000))
    assert len(next(read_records(records, [SIZE], ReadOptions()))) == 10
    assert next(records) == {"net size": 10}


def test_batches_share_one_header(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 100)
    path = saved(tmp_path, "net size\n" + "".join(f"{i}\n" for i in range(300)))
    assert len(batches(path, SIZE)) > 3
    assert written(path, SIZE) == "net size,label\n" + "".join(f"{i},yes\n" for i in range(300))


def test_a_header_alone_gives_a_header(tmp_path):
    path = saved(tmp_path, "net size,colour,message\n")
    assert written(path, SIZE, COLOUR, MESSAGE) == "net size,colour,message,label\n"


def test_the_added_column_takes_a_free_name():
    assert written([{"Label": 1}]).startswith("Label,predicted_label\n")
    taken = [{"label": 1, "predicted_label": 2}]
    assert written(taken).startswith("label,predicted_label,predicted_label_2\n")


@pytest.mark.parametrize(
    ("cell", "field"),
    [
        *((cell, cell) for cell in ["-1.5", "+3", "-1e-5", "-5%", "-$5", "+", "-", "a=b", " x"]),
        *((cell, "'" + cell) for cell in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1", "--"]),
        ("-1,5", '"-1,5"'),
        ('=T("a")', '"\'=T(""a"")"'),
        ("a\nb", '"a\nb"'),
    ],
)
def test_no_cell_is_a_formula(cell, field):
    assert written([{"=x": cell}], name="@y") == f"'=x,'@y\n{field},yes\n"


def test_a_model_of_one_text_takes_a_table_or_a_document(tmp_path, monkeypatch):
    assert read(saved(tmp_path, "Message\nCall now\n", "a.txt"), MESSAGE) == [{"call", "now"}]
    assert read(saved(tmp_path, "Call,\nnow", "a.txt"), MESSAGE) == [{"call", "now"}]
    pipe(monkeypatch, b"Call now")
    assert written("-", MESSAGE) == "source,label\nstandard input,yes\n"


def test_messages_are_known_by_their_place(tmp_path, monkeypatch):
    subject = feature_of("subject", "text")
    path = saved(tmp_path, "From a\nSubject: one\n\nFrom b\nSubject: two\n", "new.mbox")
    lines = [f'"{path}, message {n}",yes' for n in (1, 2)]
    assert written(path, subject).splitlines() == ["source,label", *lines]
    (batch,) = batches(path, subject, label="folder", classes=("New",))
    assert values(batch.labels) == ["New", "New"]
    pipe(monkeypatch, b"Subject: Hello\n\nbody")
    assert read("-", subject) == [{"hello"}]
