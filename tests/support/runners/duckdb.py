from functools import cache, partial

import pyarrow as pa
import pytest

from support import sql

KINDS = sql.KINDS
READS_RAW = False


@cache
def database():
    offline = {"autoinstall_known_extensions": False, "threads": 1}
    return pytest.importorskip("duckdb").connect(config=offline)


def score(query, columns, rows):
    database().execute(f"CREATE OR REPLACE TABLE records ({sql.definition(columns)})")
    cells = pa.table({str(i): column for i, column in enumerate(zip(*rows))})
    database().from_arrow(cells).insert_into("records")
    return database().execute(query).fetchall()


run = partial(sql.labels_from, score, "duckdb")
