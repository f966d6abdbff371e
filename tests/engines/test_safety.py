"""It only reads, shows no password, runs nothing unasked, and stops when it is told to."""

import signal
import sqlite3
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import duckdb
import pytest
from cli.command import files, run, start
from support.runners import spark
from support.warehouse import assert_counts_are_exact, loans

import treegen
from treegen.engines.database import public_address
from treegen.errors import DataError, TreegenError
from treegen.passwords import without_passwords

WRITES = [
    "DELETE FROM {0}",
    "SELECT 1; DELETE FROM {0}",
    "SELECT * FROM {0}) AS t; DELETE FROM {0}; SELECT * FROM (SELECT 1",
    "WITH gone AS (DELETE FROM {0} RETURNING *) SELECT * FROM gone",
]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def test_a_query_cannot_write(stored, engine):
    source = stored(engine, loans(20))
    for write in WRITES:
        with pytest.raises(TreegenError):
            treegen.learn(**source | {"query": write.format(source.get("query", "data"))})
    assert treegen.learn(**source).case_count == 20


def test_names_and_values_stay_names_and_values(stored, engine):
    rows = f"""SELECT debt AS "a""b; --", region AS "select", age AS h, 1 AS "c0",
        replace(decline, 'yes', 'y''); --%s\\') AS "the `label`" FROM ({loans(1000)})"""
    model = treegen.learn(**stored(engine, rows), sample=150)
    assert {feature.name for feature in model.tested_features} >= {'a"b; --', "select"}
    assert_counts_are_exact(model, rows)


def test_a_recorded_database_is_opened_only_when_it_is_named_again(project, monkeypatch):
    with closing(sqlite3.connect("w.db")) as made:
        made.execute("CREATE TABLE t AS SELECT 1 AS a, 'x' AS y UNION SELECT 2, 'z'")
    run("build w.db --query t -o rules.py")
    monkeypatch.setattr(sqlite3, "connect", lambda *_, **__: pytest.fail("it was opened"))
    assert "opened only if you name it" in run("check rules.tree.json").stderr
    assert "t in w.db (sqlite)" in run("update rules.tree.json", status=2).stderr
    run("update rules.tree.json --query t", status=2)
    monkeypatch.undo()
    with pytest.raises(TreegenError, match="with --query"):
        treegen.update(treegen.load(project / "rules.tree.json"), project / "w.db")


def test_a_url_is_recorded_without_its_user_password_or_parameters():
    url = "postgresql://ann:s3cret@db.example:5432/bank?password=other&sslmode=require"
    assert public_address(url) == "postgresql://db.example:5432/bank"
    assert without_passwords(f"{url} or s3cret, other", url).count("***") == 4
    assert "s3cret" not in without_passwords("FROM postgres_scan('host=h password=s3cret', 't')")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3@cret@127.0.0.1/x",
        "postgres://ann:s3/cret@127.0.0.1/x",
        "mysql://a:s3cret@h",
    ],
)
def test_a_url_that_is_refused_is_not_shown(url):
    assert "cret" not in run(f"build {url} --query t", status=2).output


@pytest.mark.services
def test_no_password_reaches_a_file_or_an_error(stored, project, monkeypatch):
    source = stored("postgres", loans(50))
    url, table, password = source["data"], source["query"], urlsplit(source["data"]).password
    shown = run(f"build {url} --query {table} -o rules.py -o rules.html").output
    shown += run(f"build {url} --query absent", status=2).output
    shown += run(f"build {url.replace(password, password + '%zz')} --query t", status=2).output
    shown += run(f"build {url.replace(password, password + 'x')} --query t", status=2).output
    monkeypatch.setenv("PGPASSWORD", password)
    bare = url.replace(f":{password}", "")
    shown += run(f"check rules.tree.json --data {bare} --query {table}").output
    assert "authentication failed" in shown
    assert password not in shown + str(files())


@pytest.mark.services
def test_a_function_that_writes_is_refused(stored, postgres):
    source = stored("postgres", loans(20))
    postgres[0].execute("CREATE SEQUENCE counter")
    query = f"SELECT nextval('counter') AS n, * FROM {source['query']}"
    with pytest.raises(DataError, match="read-only"):
        treegen.learn(source["data"], query=query)


def interrupted(work, is_running=lambda: time.sleep(0.3) or True):
    def interrupt():
        wait_until(is_running)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        work()


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("kind", ["duckdb", "sqlite"])
def test_an_interrupt_ends_an_endless_query(stored, kind):
    source = stored(kind, loans(2)) | {"query": ENDLESS}
    interrupted(lambda: treegen.learn(**source))


def test_an_interrupt_ends_an_endless_relation():
    with duckdb.connect() as connection:
        interrupted(lambda: treegen.learn(connection.sql(ENDLESS)))


@pytest.mark.services
def test_an_interrupt_cancels_sparks_job():
    tracker = spark.session().sparkContext.statusTracker()
    endless = spark.session().range(10**15).where("xxhash64(id) = 7").selectExpr("id", "id AS y")
    interrupted(lambda: treegen.learn(endless), tracker.getActiveJobsIds)
    wait_until(lambda: not tracker.getActiveJobsIds())


@pytest.mark.services
@pytest.mark.parametrize(("how", "status"), [("interrupt", 130), ("kill", -9), ("lose", 2)])
def test_a_query_ends_with_its_client_and_the_outputs_stay(stored, postgres, project, how, status):
    source = stored("postgres", loans(50))
    run(f"build {source['data']} --query {source['query']} -o rules.py")
    before, server = files(), postgres[0]
    slow = f"SELECT t.* FROM {source['query']} AS t, pg_sleep(600)"
    asleep = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with start(f"update rules.tree.json {source['data']} --query '{slow}'") as process:
        wait_until(lambda: server.execute(asleep).fetchall())
        if how == "lose":
            server.execute(f"SELECT pg_terminate_backend(pid) FROM ({asleep}) AS own")
        else:
            process.send_signal(signal.SIGINT if how == "interrupt" else signal.SIGKILL)
        assert (process.wait(60), b"Traceback" in process.stderr.read()) == (status, False)
    wait_until(lambda: not server.execute(asleep).fetchall())
    assert before.items() <= files().items()
