"""What is particular to SQL: its shape, and each engine's traps, in that engine."""

import math
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from support.conformance import around, assert_agrees, probe_records, word_staircase
from support.features import feature_of
from support.golf import GOLF_MODEL
from support.hostile import HOSTILE, everywhere
from support.places import GOLF
from support.random_models import leaf, model_of, random_model, split
from support.runners import duckdb, runner
from support.sql import ENGINES, sql_of

import treegen
from treegen.emitter.sql.dialects import DIALECTS
from treegen.errors import EmitError, OptionError
from treegen.model.recipe import Recipe
from treegen.model.tree import Membership, Presence, Threshold

each_engine = pytest.mark.parametrize("engine", ENGINES)
X, Y = feature_of("x", "number"), feature_of("y", "number")


def rules_of(model):
    """The WHENs and the ELSE, without qualifiers and comments."""
    case = sql_of(model, "duckdb").split("  CASE\n")[1].split("  END AS")[0]
    return [re.sub(r'f\.|"| --.*', "", line).strip() for line in case.splitlines()]


def labels(engine, model, kind, cells):
    """The labels of the cells, in a column of this type."""
    columns = {"id": "INTEGER", model.features[0].name: kind}
    rows = runner(engine).score(sql_of(model, engine), columns, list(enumerate(cells)))
    return [row[-1] for row in sorted(rows)]


def number_model(threshold, feature=X):
    test = Threshold(feature.name, threshold)
    present = split(test, leaf("low"), leaf("high"), fallback=0)
    return model_of([feature], split(Presence(feature.name), present, leaf("missing")))


def category_model(*values, **spellings):
    """Each value is its own label."""
    test = Membership("kind", (*((value,) for value in values), ()))
    present = split(test, *map(leaf, values), leaf("unseen"), fallback=len(values))
    feature = feature_of("kind", "category", values, **spellings)
    return model_of([feature], split(Presence("kind"), present, leaf("missing")))


def test_the_sql_nests_as_the_rules_do():
    assert rules_of(GOLF_MODEL) == [
        "WHEN outlook = 'overcast' THEN 'Play'",
        "WHEN outlook = 'rain' THEN CASE",
        "WHEN windy = 'yes' THEN 'Don''t'",
        "ELSE 'Play'",
        "END",
        "WHEN humidity <= 75 THEN 'Play'",
        "ELSE 'Don''t'",
    ]


def test_a_cascade_is_one_case_that_excludes_what_is_passed_on():
    first = split(Threshold("x", 1.0), leaf(None), leaf("rare"))
    second = split(Threshold("y", 2.0), leaf("a"), leaf("b"))
    assert rules_of(model_of([X, Y], first, second)) == [
        "WHEN (x > 1 OR x IS NULL) THEN 'rare'",
        "WHEN y <= 2 THEN 'a'",
        "ELSE 'b'",
    ]


def test_cascades_agree_and_have_one_when_a_rule(tmp_path):
    models = (random_model(seed, kinds=("number", "category")) for seed in range(100, 500))
    cascades = [model for model in models if len(model.trees) > 1]
    assert_agrees("sqlite", [(model, [{}, *probe_records(model)]) for model in cascades], tmp_path)
    for model in cascades:
        rules = model.rules
        evidence = re.findall(r" -- (\d+ case.*)", sql_of(model, "sqlite"))
        assert evidence == [rule.evidence for rule in rules.rules]


@each_engine
def test_null_and_nan_are_missing_and_infinities_are_numbers(engine):
    cells = [None, math.nan, math.inf, -math.inf]
    found = labels(engine, number_model(5.0), "DOUBLE PRECISION", cells)
    assert found == ["missing", "missing", "high", "low"]


@each_engine
def test_a_number_is_compared_as_a_double_whatever_its_column(engine):
    assert labels(engine, number_model(9.0), "TEXT", ["10", "9", " 8 "]) == ["high", "low", "low"]
    assert labels(engine, number_model(2.5), "INTEGER", [2, 3]) == ["low", "high"]
    assert labels(engine, number_model(2.0**53), "BIGINT", [2**53 + 1]) == ["low"]
    assert labels(engine, number_model(0.3), "DECIMAL(3, 2)", [0.3, 0.31]) == ["low", "high"]
    # A 32-bit float stands for the decimal that it prints as.
    assert labels(engine, number_model(0.1), "REAL", [0.1, 0.11]) == ["low", "high"]


@each_engine
def test_the_markers_of_the_training_data_are_missing(engine):
    model = number_model(5.0, feature_of("x", "number", missing=("-999", "?")))
    found = labels(engine, model, "TEXT", ["?", " ? ", "", "-999", "-998"])
    assert found == [*["missing"] * 4, "low"]
    assert labels(engine, model, "INTEGER", [-999, 6]) == ["missing", "high"]


@each_engine
def test_text_that_is_no_number_is_an_error(engine):
    message = '"x" must be a number' if engine in ("sqlite", "mysql", "spark") else "1,200"
    with pytest.raises(Exception, match=message):
        labels(engine, number_model(5.0), "TEXT", ["1,200"])


@each_engine
def test_a_category_is_read_as_training_read_it(engine):
    model = category_model("rain", "v", missing=("?",), variants={"RAIN": "rain"})
    cells = [None, "", " ", "?", "RAIN", "Rain", " \t\n\v\f\rrain \v", "v", "\u00a0rain"]
    assert labels(engine, model, "TEXT", cells) == [model.predict({"kind": c}) for c in cells]


@each_engine
def test_a_category_may_be_stored_as_a_number_or_a_boolean(engine):
    codes = category_model("007", "1.5", "3")
    assert labels(engine, codes, "INTEGER", [7, 3, 4]) == ["007", "3", "unseen"]
    found = labels(engine, codes, "DOUBLE PRECISION", [7.0, 1.5, 3.0, math.nan])
    assert found == ["007", "1.5", "3", "missing"]
    flags = category_model("FALSE", "True")
    assert labels(engine, flags, "BOOLEAN", [True, False, None]) == ["True", "FALSE", "missing"]


def test_duckdb_scores_the_training_file_though_it_reads_yes_as_a_boolean():
    with duckdb.database().cursor() as cursor:
        cursor.read_csv(str(GOLF)).create_view("golf")
        rows = cursor.execute(treegen.emit(GOLF_MODEL, "sql", dialect="duckdb", table="golf"))
        names, rows = [column[0] for column in rows.description], rows.fetchall()
    assert names == ["outlook", "temp", "humidity", "windy", "Result", "predicted_Result"]
    assert {row[3] for row in rows} == {True, False}
    assert [row[-1] for row in rows] == [row[-2] for row in rows]


@each_engine
def test_a_collation_does_not_join_values(engine):
    collation = {"postgres": "any_case", "mysql": "utf8mb4_0900_ai_ci", "spark": "UTF8_LCASE"}.get(
        engine, "NOCASE"
    )
    if engine == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        runner(engine).database().execute(f"CREATE COLLATION pg_temp.any_case ({options})")
        collation = "pg_temp.any_case"
    model = category_model("a", "b", variants={"B": "b"}, missing=("na",))
    found = labels(engine, model, f"TEXT COLLATE {collation}", ["a", "A", "B", "NA"])
    assert found == ["a", "unseen", "b", "unseen"]


@pytest.mark.parametrize("engine", ENGINES[:4])
def test_every_double_is_read_exactly(engine):
    rng = random.Random(0)
    numbers = [257.515231, *(round(rng.uniform(0, 1000), rng.randrange(4, 15)) for _ in range(900))]
    numbers += [rng.random() * 10.0**power for power in range(-323, 309)]
    literals = (f"CAST({DIALECTS[engine].double(x)} AS DOUBLE PRECISION)" for x in numbers)
    query = f"SELECT {', '.join(literals)} FROM records"
    assert runner(engine).score(query, {"id": "INTEGER"}, [(0,)]) == [tuple(numbers)]


def test_sqlite_gets_more_digits_only_where_it_needs_them():
    spelled = map(DIALECTS["sqlite"].double, [75.0, 2.45, 0.1, 257.515231])
    assert list(spelled) == ["75", "2.45", "0.1", "257.515231000000028"]
    found = labels("sqlite", number_model(257.515231), "REAL", around(257.515231))
    assert found == ["low", "low", "high"]


@each_engine
def test_hostile_text_is_harmless_or_refused(engine, tmp_path):
    refused, models = set(), []
    for text in HOSTILE:
        for model in (everywhere(text), everywhere(text, name="safe")):
            try:
                source = sql_of(model, engine)
            except EmitError:
                refused.add(text)
            else:
                assert source.replace("\n", "").isprintable()
                models.append(model)
                break
    assert_agrees(engine, [(model, probe_records(model)) for model in models], tmp_path)
    assert len(models) == len(HOSTILE) - (engine == "postgres")
    unwritable = {text for text in HOSTILE if not text.replace("\n", "").isprintable()}
    unwritable |= {text for text in HOSTILE if max(text) > "\uffff" and engine == "mysql"}
    assert refused == unwritable | {text for text in HOSTILE if "${" in text and engine == "spark"}


@each_engine
@pytest.mark.slow
def test_a_rule_of_over_a_thousand_conditions(engine, tmp_path):
    features = [feature_of(f"x{i}", "number") for i in range(1010)]
    # Each test that the first tree passes is one more condition of its only rule.
    node = leaf("all")
    for feature in features:
        node = split(Threshold(feature.name, 0.0), leaf(None), node, fallback=0)
    ones = {feature.name: "1" for feature in features}
    records = [ones, ones | {"x0": "0"}, ones | {"x1009": ""}]
    assert_agrees(engine, [(model_of(features, node, leaf("not all")), records)], tmp_path)


def test_sqlite_keeps_a_column_called_true():
    assert labels("sqlite", number_model(1.0, feature_of("true", "number")), "REAL", [2]) == [
        "high"
    ]


def test_sqlite_does_not_take_an_absent_column_for_a_string():
    with pytest.raises(sqlite3.OperationalError, match="no such column: t.x"):
        runner("sqlite").score(sql_of(number_model(1.0), "sqlite"), {"y": "REAL"}, [(1.0,)])


@pytest.mark.parametrize(
    ("dialect", "names", "is_refused"),
    [
        *((dialect, ["age", "Age"], dialect != "postgres") for dialect in DIALECTS),
        *(
            (dialect, ["é", "É"], dialect not in ("sqlite", "postgres", "duckdb"))
            for dialect in DIALECTS
        ),
        ("postgres", ["x" * 63 + "a", "x" * 63 + "b"], True),
        ("sqlite", ["CLASS", "y"], True),
    ],
)
def test_columns_that_an_engine_cannot_tell_apart(dialect, names, is_refused):
    model = number_model(1.0, feature_of(names[0], "number"))
    model = replace(model, features=tuple(feature_of(name, "number") for name in names))
    if is_refused:
        with pytest.raises(EmitError, match=f'cannot tell the column .* from "{names[0]}"'):
            sql_of(model, dialect)
    else:
        assert names[0] in sql_of(model, dialect)


def test_the_prediction_takes_no_columns_name():
    model = replace(number_model(1.0), features=(X, feature_of("Predicted_Class", "number")))
    assert 'AS "predicted_class_2"\n' in sql_of(model, "sqlite")


@pytest.mark.parametrize(
    ("table", "sources", "written"),
    [
        (None, ["data/Loans 2024.csv.gz"], '"loans_2024"'),
        (None, ["a.csv", "b.csv"], '"records"'),
        ("order", [], '"order"'),
        ("main.My Table", [], '"main"."My Table"'),
        ('main."v1.""2"', [], '"main"."v1.""2"'),
        ("`x; --.`", [], '"x; --."'),
    ],
)
def test_the_table(table, sources, written):
    model = replace(number_model(1.0), recipe=Recipe(tuple(map(Path, sources))))
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {written} AS SELECT 2 AS x")
        database.execute(f"CREATE VIEW scored AS {sql_of(model, 'sqlite', table)}")
        assert database.execute("SELECT * FROM scored").fetchall() == [(2, "high")]


@pytest.mark.parametrize("table", ["", "a..b", "a.", 'a"b', '"a"b'])
def test_a_table_that_is_no_name(table):
    with pytest.raises(OptionError, match="--table takes a name"):
        sql_of(GOLF_MODEL, "sqlite", table)


def test_an_unknown_dialect():
    with pytest.raises(OptionError, match='sqlite, postgres, duckdb, spark.*mean "postgres"'):
        sql_of(GOLF_MODEL, "postgresql")


def test_word_tests_are_refused():
    with pytest.raises(EmitError, match='test the words of "body", and SQLite cannot'):
        treegen.emit(word_staircase(["free"]), "sql")


def test_sqlite_is_the_default_and_explain_is_ignored():
    assert treegen.emit(GOLF_MODEL, "sql", explain=True) == sql_of(GOLF_MODEL, "sqlite")
