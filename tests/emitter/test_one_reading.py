"""A record gets one answer, whichever format trained the model and whatever serves it."""

import csv
import json
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support.features import feature_of, notations_of
from support.linters import assert_clean_javascript, assert_clean_python
from support.random_models import leaf, model_of, split
from support.runners import runner, write_sources
from support.runners.c import printed_by
from support.spellings import moments, readings, telling
from support.sql import ENGINES

import treegen
from treegen.emitter.source import emit_source
from treegen.errors import DataError
from treegen.model.expressions import CYCLES
from treegen.model.recipe import EmitOptions
from treegen.model.storage.migration import DateColumn
from treegen.model.tree import Membership, Threshold

SCRIPTS = ["python", "tcl", "javascript"]
each_target = pytest.mark.parametrize("target", [*SCRIPTS, *ENGINES])


def served(target, batches, folder, **options):
    """The labels for raw records. SQL gets them in columns of text."""
    if target in SCRIPTS:
        return runner(target).run(batches, folder, options=EmitOptions(**options))
    return [in_sql(target, model, records, **options) for model, records in batches]


def in_sql(engine, model, records, types=None, **options):
    columns = {"n": "INTEGER", **dict.fromkeys(records[0], "TEXT"), **(types or {})}
    query = emit_source(model, "sql", EmitOptions(dialect=engine, table="records", **options))
    rows = [(n, *record.values()) for n, record in enumerate(records)]
    return [row[-1] for row in sorted(runner(engine).score(query, columns, rows))]


def assert_same(target, batches, folder):
    for (model, records), labels in zip(batches, served(target, batches, folder), strict=True):
        assert labels == list(map(model.predict, records)), (model.features, records)


@each_target
def test_every_reading_of_every_spelling(target, tmp_path):
    assert {model.features[0].scale for model, _ in readings()} == {
        *("", "order", "date", "weekday", "month", "time", "days", "hours")
    }
    assert_same(target, readings(), tmp_path)


def test_quantities_are_numbers():
    assert {m.features[0].kind for m, _ in readings() if not m.features[0].is_dated} == {"number"}


def test_batches_read_as_single_records_do():
    for model, records in readings():
        frame = pd.DataFrame(records).assign(**{model.label: list(map(model.predict, records))})
        assert treegen.evaluate(frame, model=model).accuracy == 1, model.features


@each_target
@pytest.mark.parametrize("cell", ["31.02.2024", "2024-13-01", "soon", "10:30"])
def test_what_is_no_date_is_refused(target, cell, tmp_path):
    source = DateColumn("a", notations=("%d %m %Y",))
    model = telling(feature_of("a", "number", reading="date", sources=(source,)), [])
    with pytest.raises(DataError, match='"a" must be a date'):
        model.predict({"a": cell})
    assert is_refused(target, model, {"a": cell}, tmp_path)


def is_refused(target, model, record, folder, **options):
    try:
        [[label]] = served(target, [(model, [record])], folder, **options)
    except Exception:  # noqa: BLE001 - each engine has its own
        return target not in SCRIPTS
    return isinstance(label, dict)


@each_target
@pytest.mark.parametrize("reading", ["", "order"])
def test_strict_refuses_an_absent_key_and_an_unseen_value(target, reading, tmp_path):
    kind, spellings = "number" if reading else "category", {"variants": {"s": "S"}}
    feature = feature_of("x", kind, ("S", "M"), missing=("?",), reading=reading, **spellings)
    model, records = telling(feature, [{"x": "S"}]), [{"x": x} for x in ("s", "M", "?", "")]
    found = served(target, [(model, records)], tmp_path, strict=True)
    assert found == [list(map(model.predict, records))]
    assert is_refused(target, model, {"x": "XL"}, tmp_path, strict=True)
    assert is_refused(target, model, {"z": "S"}, tmp_path, strict=True)
    assert not is_refused(target, model, {"x": "XL"}, tmp_path)


@pytest.mark.parametrize("engine", ENGINES)
def test_sql_reads_typed_columns_as_training_read_their_text(engine):
    def labels(feature, kind, cells, known=()):
        model = telling(feature, [{"x": cell} for cell in known])
        return in_sql(engine, model, [{"x": cell} for cell in cells], {"x": kind})

    number, codes = feature_of("x", "number"), feature_of("x", "category", ("1", "2.5"))
    assert labels(codes, "DECIMAL(4, 2)", [1.0, 2.5, 3.0]) == ["1", "2.5", "unseen"]
    assert labels(feature_of("x", "category", ("N", "Y")), "BOOLEAN", [True, False]) == ["Y", "N"]
    assert labels(number, "REAL", [0.3], [0.3]) == ["is 0.3"]
    assert labels(number, "BOOLEAN", [True, False], [0, 1]) == ["is 1.0", "is 0.0"]
    assert labels(number, "TEXT", ["", " "]) == ["none"] * 2
    german = feature_of("x", "number", notations=("thousands point",))
    assert labels(german, "DOUBLE PRECISION", [1.234], [1.234]) == ["is 1.234"]


def test_the_date_helpers_of_c(tmp_path):
    start, end = DateColumn("a"), DateColumn("b")
    features = [feature_of(r, "category", CYCLES[r], reading=r, sources=(start,)) for r in CYCLES]
    features += [feature_of("hours", "number", reading="hours", sources=(start, end))]
    features += [feature_of("a", "number", reading="date", sources=(start,))]
    tests = [Membership("weekday", (("Sat",), ())), Membership("month", (("Feb",), ()))]
    node = leaf("all")
    for test in [*tests, Threshold("hours", 49.5), Threshold("a", 2020_02_29)]:
        node = split(test, node, leaf(f"not {test.feature}"))
    header = emit_source(model_of(features, node), "c")
    assert "f->a < rules_date(2020, 3, 1)" in header
    main = """#include <stdio.h>
    int main(void) {
        rules_features f = rules_all_missing();
        f.a = rules_date(2020, 2, 29);
        f.weekday = rules_weekday_from_date(f.a);
        f.month = rules_month_from_date(f.a);
        const double days = rules_days(f.a, rules_date(2020, 3, 2));
        f.hours = rules_hours(days, rules_time(8, 45, 0), rules_time(10, 15, 0));
        printf("%g %s", f.hours, rules_label_name(rules_classify(&f)));
    }\n"""
    assert printed_by(header + main, tmp_path) == "49.5 all"


def typed_table(seed, count):
    rng = random.Random(seed)
    frame = pd.DataFrame(
        {
            "\u91cd\u91cf": [rng.choice([0.1, 0.3, 0.7, -999.0]) for _ in range(count)],
            "member": [rng.random() < 0.5 for _ in range(count)],
            "date": moments(seed, count),
            "term": [f"{rng.choice([12, 36, 60])} months" for _ in range(count)],
        }
    )
    weight = frame["\u91cd\u91cf"]
    votes = [weight > 0.2, weight < 0, frame.member, frame.date.dt.weekday > 4, frame.term > "3"]
    return frame.assign(y=[f"c{total}" for total in sum(vote.astype(int) for vote in votes)])


def in_each_format(frame, folder):
    frame.to_csv(folder / "d.csv", index=False)
    frame.to_parquet(folder / "d.parquet")
    frame.to_json(folder / "d.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_excel(folder / "d.xlsx", index=False)
    files = [folder / f"d.{suffix}" for suffix in ("csv", "parquet", "jsonl", "xlsx")]
    return [frame, frame.to_dict("records"), *files]


def test_each_format_trains_what_every_format_and_target_serves(tmp_path):
    frame = typed_table(0, 400)
    sources = in_each_format(frame, tmp_path)
    models = [treegen.learn(source, missing=["-999"], algorithm="c45") for source in sources]
    texts = list(csv.DictReader((tmp_path / "d.csv").read_text("utf-8").splitlines()))
    typed = list(map(json.loads, (tmp_path / "d.jsonl").read_text().splitlines()))
    expected = list(map(models[0].predict, texts))
    assert np.mean(frame.y == expected) > 0.9
    short = frame.astype({"\u91cd\u91cf": "float32"})
    scalars = [{name: short[name][row] for name in short} for row in range(len(short))]
    sources = in_each_format(frame.assign(y=expected), tmp_path)
    for model in models:
        exec(treegen.emit(model), module := {})  # noqa: S102
        for classify in (model.predict, module["classify"]):
            assert list(map(classify, scalars)) == expected
        assert [treegen.evaluate(source, model=model).accuracy for source in sources] == [1] * 6
    batches = [(model, records) for model in models for records in (texts, typed)]
    for target in SCRIPTS:
        assert served(target, batches, tmp_path) == [expected] * len(batches), target
    assert runner("c").run(batches[:1], tmp_path) == [expected]
    types = {"\u91cd\u91cf": "REAL", "member": "BOOLEAN", "date": "TIMESTAMP"}
    for engine in ("sqlite", "duckdb"):
        for model in models:
            assert in_sql(engine, model, texts, inputs="text") == expected
            assert in_sql(engine, model, typed, types) == expected


def test_a_decimal_is_its_category_whatever_its_scale():
    model = telling(feature_of("x", "category", ("0", "1", "2.5")), [])
    exec(treegen.emit(model), module := {})  # noqa: S102
    for classify in (model.predict, module["classify"]):
        cells = map(Decimal, ("1.00", "2.50", "0E-18"))
        assert [classify({"x": cell}) for cell in cells] == ["1", "2.5", "0"]


@pytest.mark.slow
def test_the_readers_are_clean(tmp_path):
    kinds = {(m.features[0].scale, bool(notations_of(m.features[0]))): m for m, _ in readings()}
    learned = treegen.learn(typed_table(1, 200), missing=["-999"])
    assert "if \u91cd\u91cf" in treegen.emit(learned)
    for target in ("python", "javascript"):
        write_sources([learned, *kinds.values()], target, tmp_path, EmitOptions(strict=True))
    assert_clean_python(tmp_path)
    assert_clean_javascript(tmp_path)


def test_the_words_of_a_band_are_no_unit(caplog):
    bands = ["under $10,000", "$10,000-$19,999", "$20,000 or more"]
    model = treegen.learn([{"x": x, "y": x[0]} for x in bands * 3])
    assert not any(name.startswith("unit") for name in notations_of(model.features[0]))
    assert "without converting" not in caplog.text
