"""A record as a service holds it gets the right answer or an error, and never the else branch."""

import csv
import enum
import io
import math
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.tree import DecisionTreeClassifier
from support.accounts import accounts
from support.runners import marked, runner
from support.sql import ENGINES

import treegen
from treegen.model.recipe import EmitOptions

TIERS = [{"tier": tier, "y": tier[0]} for tier in ("gold", "silver", "bronze") * 12]
each_input = pytest.mark.parametrize("inputs", ["typed", "text"])


def classifiers(model, **options):
    exec(treegen.emit(model, **options), module := {})  # noqa: S102
    return model.predict, module["classify"]


@each_input
def test_a_category_is_found_in_any_case_and_in_an_enum(inputs):
    Tier = enum.Enum("Tier", {"TOP": "gold", "NEXT": "silver", "LAST": "bronze"})
    for classify in classifiers(treegen.learn(TIERS), inputs=inputs):
        for given in (["Gold", "SILVER", "Bronze"], Tier):
            assert [classify({"tier": tier}) for tier in given] == ["g", "s", "b"]


def test_case_matters_where_training_kept_it():
    model = treegen.learn([{"unit": u, "y": y} for u, y in [("mA", "s"), ("MA", "l")] * 30])
    for classify in classifiers(model):
        assert [classify({"unit": unit}) for unit in ("mA", "MA")] == ["s", "l"]


@each_input
@pytest.mark.parametrize("record", [{"teir": "gold"}, {}, SimpleNamespace(tier="gold")])
def test_a_record_without_the_key_is_refused(inputs, record):
    for classify in classifiers(treegen.learn(TIERS), inputs=inputs):
        with pytest.raises((treegen.DataError, KeyError, TypeError, ValueError)):
            classify(record)


@pytest.mark.parametrize("target", ["python", "tcl", "javascript"])
def test_a_key_may_be_absent_only_if_it_was_in_training(target, tmp_path):
    sparse = treegen.learn([*TIERS, *[{"y": "none"}] * 12], label="y")
    batches = [(model, [{}]) for model in (treegen.learn(TIERS), sparse)]
    [refusal], [label] = runner(target).run(batches, tmp_path, options=EmitOptions(inputs="text"))
    assert "tier" in refusal["error"] and label == "none"


def test_a_boolean_label_comes_back_as_one_from_every_way_to_a_model(tmp_path):
    frame = pd.DataFrame({"size": np.arange(80) % 10}).eval("late = size > 5")
    tree = DecisionTreeClassifier().fit(frame[["size"]], frame.late)
    treegen.save(learned := treegen.learn(frame), tmp_path / "m.json")
    models = [treegen.load(tmp_path / "m.json"), treegen.update(learned, frame)]
    models += [treegen.learn(frame, positive=True), treegen.from_sklearn(tree)]
    for model in [*models, treegen.distill(tree, frame[["size"]])]:
        for classify in classifiers(model):
            assert classify({"size": 0}) is False and classify({"size": 9}) is True
        assert model.predict_frame(frame).dtype == bool
    treegen.write_predictions(learned, frame, tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").iloc[:, -1].equals(frame.late)


def test_an_aware_moment_is_read_on_the_clock_of_training():
    start = datetime(2025, 1, 1, tzinfo=timezone.utc)
    moments = [start + timedelta(minutes=83 * n) for n in range(500)]
    model = treegen.learn([{"at": at, "y": "pm" if at.hour > 11 else "am"} for at in moments])
    elsewhere = [{"at": at.astimezone(timezone(timedelta(hours=-7)))} for at in moments]
    for classify in classifiers(model):
        assert list(map(classify, elsewhere)) == [classify({"at": at}) for at in moments]


@pytest.mark.parametrize("last_low", range(1, 9))
def test_a_32_bit_copy_of_a_training_value_falls_on_its_side(last_low):
    rows = [{"x": n / 10, "y": "low" if n <= last_low else "high"} for n in [*range(11)] * 12]
    for classify in classifiers(treegen.learn(rows)):
        assert all(classify({"x": float(np.float32(r["x"]))}) == r["y"] for r in rows)


def test_repeated_headers_are_read_as_a_dict_reader_does(tmp_path):
    text = "note,note,y\n" + "a,b,first\nb,a,second\nb,b,first\n" * 20
    (path := tmp_path / "d.csv").write_text(text)
    model = treegen.learn(path)
    for classify in classifiers(model):
        assert list(map(classify, csv.DictReader(io.StringIO(text)))) == treegen.predict(
            model, path
        )


def test_typed_sql_is_a_plain_case_over_a_dbt_reference():
    model = treegen.learn([{**row, "orderCount": n} for n, row in enumerate(TIERS)], label="y")
    sql = treegen.emit(model, "sql", dialect="snowflake", table="{{ ref('orders') }}")
    assert sql.endswith("END AS \"predicted_y\"\nFROM {{ ref('orders') }} AS t\n")
    assert "WHEN t.\"tier\" = 'gold'" in sql or "WHEN t.\"tier\" = 'bronze'" in sql


def model_of(values, **options):
    return treegen.learn(
        pd.DataFrame({"x": values * 20, "y": [*"abcd"[: len(values)]] * 20}), **options
    )


def in_sql(engine, model, kind, values, **options):
    query = treegen.emit(model, "sql", dialect=engine, table="records", **options)
    rows = runner(engine).score(query, {"n": "INTEGER", "x": kind}, list(enumerate(values)))
    return [row[-1] for row in sorted(rows)]


def test_a_column_of_decimals_finds_its_categories():
    model, values = model_of([1, 2, 3], categorical="x"), [Decimal(f"{n}.00") for n in (1, 2, 3)]
    assert treegen.predict(model, pa.table({"x": values})) == ["a", "b", "c"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("values", [["yes", "no"], [" True", "False"], ["1", "0"]])
def test_typed_sql_finds_a_boolean_among_the_words_that_spell_it(engine, values):
    model = model_of(values, categorical="x")
    try:
        assert in_sql(engine, model, "BOOLEAN", [True, False], inputs="typed") == ["a", "b"]
    except Exception as error:
        # PostgreSQL refuses to compare the two types.
        if engine != "postgres" or isinstance(error, AssertionError):
            raise


def test_typed_python_reads_other_types_as_the_model_does():
    for classify in classifiers(model_of(["yes", "no"])):
        assert [classify({"x": x}) for x in (True, "true", 1, b"yes", False)] == [*"aaaab"]
    assert model_of([True, False]).predict({"x": "Yes"}) == "a"


def test_an_optional_key_in_another_case_is_not_passed_over():
    rows = [{"a": 1.0, "flag": True, "y": "p"}, {"a": 1.0, "y": "q"}] * 20
    for classify in classifiers(treegen.learn(rows, label="y")):
        assert classify({"a": 1.0, "Flag": True}) == "p"


@pytest.mark.parametrize("target", ["python", "javascript"])
def test_dates_that_came_as_integers(target, tmp_path):
    model = model_of(days := [20240325, 20240326, 20240504])
    assert runner(target).run([(model, [{"x": day} for day in days])], tmp_path) == [[*"abc"]]


HOURS = [pd.Timestamp(f"2025-01-06 {hour}:00", tz="Europe/Paris") for hour in range(8, 12)]


@pytest.mark.parametrize("engine", marked(["duckdb", "postgres"]))
def test_typed_sql_takes_a_moment_without_a_zone_as_it_shows(engine):
    shown = [hour.tz_localize(None).to_pydatetime() for hour in HOURS]
    assert in_sql(engine, model_of(HOURS), "TIMESTAMP", shown) == [*"abcd"]


def test_an_update_from_an_export_keeps_the_types_and_the_clock(tmp_path):
    frame = pd.DataFrame(accounts(0, 600)).assign(opened=HOURS * 150)
    frame["y"] = frame.autoPay & (frame.tenure > 9) ^ (frame.opened.dt.hour > 9)
    frame.to_csv(tmp_path / "export.csv", index=False)
    old = treegen.learn(frame)
    new = treegen.update(old, tmp_path / "export.csv")
    assert len({treegen.emit(model, "go").split("package")[1] for model in (old, new)}) == 1


def test_a_bare_case_takes_nan_among_codes_as_missing():
    sql = treegen.emit(
        model_of([1, 2, 3, None], categorical="x"), "sql", dialect="duckdb", expression=True
    )
    query = f"SELECT {sql} FROM records"
    assert runner("duckdb").score(query, {"x": "DOUBLE"}, [(math.nan,), (3.0,)]) == [("d",), ("c",)]


def test_a_decomposed_accent_finds_its_value():
    model, cells = model_of(["Caf\u00e9", "th\u00e9", "eau"]), ["Cafe\u0301", "the\u0301", "eau"]
    for classify in classifiers(model):
        assert [classify({"x": cell}) for cell in cells] == [*"abc"]
    assert treegen.predict(model, [{"x": cell} for cell in cells]) == [*"abc"]
    assert in_sql("duckdb", model, "TEXT", cells, inputs="text") == [*"abc"]
