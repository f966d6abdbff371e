"""Predictions as files and frames."""

import csv
import io
import json
import re

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.every_task import TASKS, task_model
from support.risks import claims

import treegen

SIGNS = [{"x": i, "y": "+ve" if i > 9 else "-ve;=1"} for i in range(20)]
HOSTILE = [
    "=1+1",
    "x;=1+1;",
    "x\t@A1",
    "x\n+A1",
    'x;"=A1"',
    "x| -A1",
    "<r>&</r>",
    "007",
    "http://a.b",
]


@pytest.fixture(scope="module")
def signs():
    return treegen.learn(SIGNS)


@pytest.fixture(scope="module")
def ranking():
    return treegen.learn(claims(1000), positive="yes")


READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True, precise_float=True),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


@pytest.mark.parametrize("extension", READERS)
def test_each_format_has_the_answers_and_the_same_bytes_again(ranking, tmp_path, extension):
    cases, path = claims(60, seed=1), tmp_path / f"out.{extension}"
    treegen.write_predictions(ranking, cases, path, explain=True)
    table, first = READERS[extension](path), path.read_bytes()
    assert table[list(cases[0])].to_dict("records") == cases
    assert list(table["predicted_fraud"]) == list(map(ranking.predict, cases))
    assert list(table["score"]) == list(map(ranking.score, cases)) == treegen.score(ranking, cases)
    treegen.write_predictions(ranking, cases, path, explain=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (first, [path])


@pytest.mark.parametrize("extension", READERS)
def test_a_signed_label_survives(signs, tmp_path, extension):
    treegen.write_predictions(signs, SIGNS, path := tmp_path / f"out.{extension}")
    for label in ("y", "predicted_y"):
        assert treegen.evaluate(path, label, model=signs).accuracy == 1


@pytest.mark.parametrize("separator", ",;\t|")
def test_no_cell_is_a_formula_under_any_separator(signs, separator):
    records = [{"first": first, text: text, "x": 1} for text in HOSTILE for first in (text, "a")]
    treegen.write_predictions(signs, records, stream := io.BytesIO())
    rows = csv.reader(io.StringIO(stream.getvalue().decode()), delimiter=separator)
    assert [cell for row in rows for cell in row if re.match(r'[ "]*[-+=@]', cell)] == []


def test_a_negative_number_is_guarded_only_where_its_line_is_a_formula(signs):
    records = [{"x": -1, "note": note} for note in ("5+SUM(A1);", "a-b (c)")]
    treegen.write_predictions(signs, records, stream := io.BytesIO())
    assert [line[:3] for line in stream.getvalue().splitlines()[1:]] == [b"'-1", b"-1,"]


def test_a_workbook_keeps_text_as_it_is(signs, tmp_path):
    texts = [*HOSTILE, "12345678901234567", "1.50"]
    treegen.write_predictions(signs, [{"note": t, "x": "2.5"} for t in texts], tmp_path / "a.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(row[0].value, row[0].data_type, row[1].value) for row in rows] == [
        (t, "s", 2.5) for t in texts
    ]


def test_a_column_whose_type_changes_is_text_in_parquet(signs, tmp_path):
    for name, note in [("a", 1), ("b", "two")]:
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"note": note, "x": 1}))
    treegen.write_predictions(signs, sorted(tmp_path.iterdir()), tmp_path / "out.parquet")
    table = parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["note"], table["x"]) == (["1", "two"], [1, 1])


def test_a_failure_loses_nothing(signs, tmp_path):
    (old := tmp_path / "old.xlsx").write_text("old")
    (data := tmp_path / "data.csv").write_text("x\n1\n")
    for records, path, message in [
        (data, data, "data that treegen reads"),
        (data, tmp_path / "a.txt", "one of .csv"),
        ([{"x": 1, "note": "a" * 40_000}], old, "32,767 characters"),
        ([{"x": "many"}], old, "many"),
    ]:
        with pytest.raises(treegen.TreegenError, match=message):
            treegen.write_predictions(signs, records, path, force=True)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"old", "x\n1\n"}


def test_an_empty_column_earns_a_note(signs, caplog):
    treegen.predict(signs, [{"x": None}] * 4 + [{"x": 1}])
    assert not caplog.messages
    treegen.predict(signs, [{"x": None}] * 5)
    assert 'The rules test "x", which is empty in all 5 records' in caplog.text


@pytest.mark.parametrize("task", TASKS)
def test_many_records_get_the_answers_of_one(task):
    for seed in range(6):
        model, records = task_model(seed, task)
        frame = pd.DataFrame(records, columns=[f.name for f in model.features], dtype=object)
        frame.index = range(2 * len(frame), 0, -2)
        answers = model.predict_frame(frame)
        assert list(answers) == list(map(model.predict, records))
        assert answers.index.equals(frame.index)


@pytest.mark.parametrize(
    ("make", "kind"),
    [(pd.DataFrame, pd.Series), (pl.DataFrame, pl.Series), (pa.Table.from_pylist, pa.ChunkedArray)],
)
def test_a_frame_gets_a_column_of_its_own_library(ranking, make, kind):
    frame = make(cases := claims(30))
    scores = ranking.score_frame(frame)
    assert isinstance(scores, kind) and scores.to_numpy().tolist() == list(
        map(ranking.score, cases)
    )
    assert type(ranking.predict_frame(frame, explain=True)) is type(frame)
    assert len(ranking.predict_frame(frame[:0])) == 0
    with pytest.raises(treegen.DataError, match="takes a pandas or polars frame"):
        ranking.predict_frame(cases)
