"""One table gives the same rules wherever it is kept, and their SQL gives the model's answers there.

Every session is outside UTC. The rules need a moment's time, and a partition's value.
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import datetime, timedelta, timezone

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli.command import start
from deltalake import write_deltalake
from support.runners import spark
from support.warehouse import rules_of

import treegen
from treegen.model.expressions import Moment

ZONE = "America/New_York"
# The hours run through the end of summer time in that zone.
FIRST = datetime(2024, 11, 2, tzinfo=timezone.utc)
service = pytest.mark.services


def shipments(zone="UTC"):
    rows = range(240)
    branches = [["007", "7", "a b+c%"][i // 2 % 3] for i in rows]
    hours = [i * 7 % 72 for i in rows]
    return pa.table(
        {
            "branch": branches,
            "sent": pa.array([FIRST + timedelta(hours=h) for h in hours], pa.timestamp("us", zone)),
            "kilos": pa.array([i % 11 / 10 for i in rows], pa.float32()),
            "lane": [
                (
                    "local"
                    if branch == "007"
                    else "night" if hour % 24 < 6 else "light" if i % 11 < 4 else "heavy"
                )
                for i, branch, hour in zip(rows, branches, hours)
            ],
        }
    )


def query_of(model, dialect):
    sql = treegen.emit(model, "sql", dialect=dialect, table="shipments").rstrip(";\n")
    return f"SELECT lane, predicted_lane FROM ({sql}\n) AS scored"


def duckdb_with(table):
    connection = duckdb.connect()
    connection.execute(f"SET TimeZone = '{ZONE}'")
    connection.from_arrow(table).create("shipments")
    return connection


def scored_in_duckdb(model, table=None):
    with duckdb_with(table or shipments()) as connection:
        return model, connection.sql(query_of(model, "duckdb")).fetchall()


@contextmanager
def spark_session():
    (session := spark.session()).conf.set("spark.sql.session.timeZone", ZONE)
    try:
        session.createDataFrame(shipments()).createOrReplaceTempView("shipments")
        yield session
    finally:
        session.conf.unset("spark.sql.session.timeZone")


def stored_as(kind):
    # The folder above has the look of a partition, and is none.
    os.mkdir("kilos=3 [x]")
    path = "kilos=3 [x]/shipments"
    if kind == "file":
        pq.write_table(shipments(), path := f"{path}.parquet")
    elif kind == "folder":
        pq.write_to_dataset(shipments(), path, ["branch"], use_deprecated_int96_timestamps=False)
    else:
        write_deltalake("shipments", shipments(), partition_by=["branch"])
        os.rename("shipments", path)
    return path


def from_files(kind, engine):
    def source(_):
        if engine != "spark":
            return scored_in_duckdb(treegen.learn(stored_as(kind), engine=engine))
        with spark_session() as session:
            model = treegen.learn(stored_as(kind), engine=engine)
            return model, session.sql(query_of(model, "spark")).collect()

    return pytest.param(source, id=f"{kind} by {engine}", marks=[service] * (engine == "spark"))


def from_duckdb_file(_):
    with duckdb.connect("w.duckdb") as connection:
        connection.from_arrow(shipments()).create("shipments")
    return scored_in_duckdb(treegen.learn("w.duckdb", query="shipments"))


def from_duckdb_relation(_):
    with duckdb_with(shipments()) as connection:
        return scored_in_duckdb(treegen.learn(connection.table("shipments")))


def plain_rows():
    return [
        (b, str(sent), round(kilos, 1), lane)
        for b, sent, kilos, lane in zip(*shipments().to_pydict().values())
    ]


def from_sqlite(_):
    with closing(sqlite3.connect("w.db")) as connection:
        connection.execute("CREATE TABLE shipments (branch TEXT, sent TEXT, kilos REAL, lane TEXT)")
        connection.executemany("INSERT INTO shipments VALUES (?, ?, ?, ?)", plain_rows())
        connection.commit()
        model = treegen.learn("w.db", query="shipments")
        return model, connection.execute(query_of(model, "sqlite")).fetchall()


def from_postgres(request):
    connection, url = request.getfixturevalue("postgres")
    request.getfixturevalue("monkeypatch").setenv("PGTZ", ZONE)
    connection.execute(f"SET TimeZone = '{ZONE}'")
    connection.execute(
        "CREATE TABLE shipments (branch text, sent timestamptz, kilos real, lane text)"
    )
    connection.cursor().executemany("INSERT INTO shipments VALUES (%s, %s, %s, %s)", plain_rows())
    model = treegen.learn(url, query="shipments")
    return model, connection.execute(query_of(model, "postgres")).fetchall()


def from_spark_frame(_):
    with spark_session() as session:
        model = treegen.learn(session.table("shipments"))
        return model, session.sql(query_of(model, "spark")).collect()


def from_sparks_own_files(_):
    with spark_session() as session:
        session.table("shipments").write.partitionBy("branch").parquet(
            path := os.path.abspath("out")
        )
        model = treegen.learn(path)
        return model, session.sql(query_of(model, "spark")).collect()


# A process cannot hold a session of each kind.
ON_CONNECT = f"""
import json, sys, pyarrow.parquet, treegen
from pyspark.sql import SparkSession
session = SparkSession.builder.getOrCreate()
session.conf.set("spark.sql.session.timeZone", "{ZONE}")
session.createDataFrame(pyarrow.parquet.read_table("all.parquet")).createTempView("shipments")
treegen.save(treegen.learn(session.table("shipments")), "frame.json")
print(json.dumps(session.sql(sys.argv[1]).collect()))
"""


def from_spark_connect(_):
    url = os.environ.get("TREEGEN_SPARK_CONNECT") or pytest.skip("TREEGEN_SPARK_CONNECT is not set")
    remote, folder = {"SPARK_REMOTE": url}, stored_as("folder")
    for arguments, env in [(f"{url} '{folder}'", {}), (f"'{folder}' --engine spark", remote)]:
        with start(f"build {arguments} --model m.json", env) as process:
            assert (errors := process.communicate()[1], process.returncode) == (errors, 0)
    model = treegen.load("m.json")
    pq.write_table(shipments(), "all.parquet")
    command = [sys.executable, "-c", ON_CONNECT, query_of(model, "spark")]
    rows = json.loads(subprocess.check_output(command, env=os.environ | remote))
    assert rules_of(treegen.load("frame.json")) == rules_of(model)
    return model, rows


@pytest.mark.parametrize(
    "source",
    [
        *(
            from_files(kind, by)
            for kind in ("file", "folder", "delta")
            for by in (None, "duckdb", "spark")
        ),
        from_duckdb_file,
        from_duckdb_relation,
        from_sqlite,
        *(
            pytest.param(each, marks=service)
            for each in (from_postgres, from_spark_frame, from_sparks_own_files, from_spark_connect)
        ),
    ],
)
def test_the_rules_and_their_sql_are_the_same_from_every_source(source, project, request):
    expected = treegen.learn(shipments())
    assert [f.name for f in expected.tested_features] == ["branch", "kilos", "sent time"]
    model, answers = source(request)
    assert (model.label, model.trees, rules_of(model)) == (
        "lane",
        expected.trees,
        rules_of(expected),
    )
    # The model is right on every row, so the SQL must be.
    assert treegen.predict(model, shipments()) == shipments()["lane"].to_pylist()
    assert len(answers) == 240 and all(true == answer for true, answer in answers)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+05:30", "-01:00"])
@pytest.mark.parametrize("reading", [{}, {"engine": "duckdb"}, {"engine": "duckdb", "sample": 200}])
def test_rules_keep_to_the_clock_of_their_file(zone, reading, project):
    pq.write_table(shipments(zone), "a.parquet")
    model, answers = scored_in_duckdb(treegen.learn("a.parquet", **reading))
    assert {source.zone for f in model.features for source in f.find(Moment)} == {zone}
    assert all(true == answer for true, answer in answers)
    assert treegen.predict(model, shipments(ZONE)) == shipments()["lane"].to_pylist()


@service
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+05:30"])
def test_postgres_and_spark_keep_to_that_clock_too(zone, project, request):
    model = treegen.learn(shipments(zone))
    from_postgres(request)
    connection, url = request.getfixturevalue("postgres")
    with spark_session() as session:
        answers = session.sql(query_of(model, "spark")).collect()
    answers += connection.execute(query_of(model, "postgres")).fetchall()
    assert all(true == answer for true, answer in answers)
    assert treegen.evaluate(url, query="shipments", model=model).accuracy == 1


def test_files_in_different_zones_are_read_on_one_clock(project):
    pq.write_table(shipments()[:120], "a.parquet")
    pq.write_table(shipments(ZONE)[120:], "b.parquet")
    assert treegen.learn(["a.parquet", "b.parquet"]).trees == treegen.learn(shipments(ZONE)).trees
