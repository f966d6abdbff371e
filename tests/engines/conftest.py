"""Tables are made in DuckDB, and copied to the other engines."""

import os
import sqlite3
import uuid
from contextlib import closing
from itertools import count

import duckdb
import pytest
from support.runners import spark

ENGINES = [
    "duckdb",
    "sqlite",
    "csv",
    pytest.param("postgres", marks=pytest.mark.services),
    pytest.param("spark", marks=pytest.mark.services),
]


@pytest.fixture
def postgres():
    """A connection, and the URL of a schema of its own on the server of `.ci/services`."""
    address = os.environ.get("TREEGEN_POSTGRES") or pytest.skip("TREEGEN_POSTGRES is not set")
    psycopg = pytest.importorskip("psycopg")
    schema = f"s{uuid.uuid4().hex}"
    url = "postgresql://{user}:{password}@{host}:{port}/{dbname}?options=-csearch_path%3D{schema}"
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}")
        yield connection, url.format(**psycopg.conninfo.conninfo_to_dict(address), schema=schema)
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def stored(request, tmp_path):
    """Stores the rows of a SELECT in an engine, and gives the keywords that name them."""
    numbers = count()

    def store(engine, select):
        path = tmp_path / str(next(numbers)) / f"cases.{engine}"
        path.parent.mkdir()
        with duckdb.connect(path if engine == "duckdb" else ":memory:") as made:
            made.execute(f"CREATE TABLE loans AS {select}")
            rows = made.table("loans")
            kinds = [str(kind).replace("DOUBLE", "DOUBLE PRECISION") for kind in rows.types]
            names = ['"' + name.replace('"', '""') + '"' for name in rows.columns]
            columns = ", ".join(map(" ".join, zip(names, kinds)))
            if engine == "sqlite":
                cells = [n + "::VARCHAR" * (kind == "DATE") for n, kind in zip(names, kinds)]
                with closing(sqlite3.connect(path)) as copy, copy:
                    copy.execute(f"CREATE TABLE loans ({columns})")
                    marks = ", ".join("?" * len(names))
                    values = rows.select(", ".join(cells)).fetchall()
                    copy.executemany(f"INSERT INTO loans VALUES ({marks})", values)
            elif engine == "postgres":
                server, url = request.getfixturevalue("postgres")
                server.execute(f"CREATE TABLE t{path.parent.name} ({columns})")
                with server.cursor().copy(f"COPY t{path.parent.name} FROM STDIN") as copy:
                    for row in rows.fetchall():
                        copy.write_row(row)
                return {"data": url, "query": f"t{path.parent.name}"}
            elif engine == "spark":
                rows.write_parquet(f"{path}.parquet")
                frame = spark.session().read.parquet(f"{path}.parquet")
                return {"data": frame.repartition(2 + int(path.parent.name))}
            elif engine == "csv":
                rows.write_csv(str(path))
                return {"data": path, "engine": "duckdb"}
        return {"data": path, "query": "loans"}

    return store


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param
