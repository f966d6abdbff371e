"""The server is the throwaway one of `.ci/services`, and each table is rolled back."""

import os
from functools import cache, partial

import pytest

from support import sql

KINDS = sql.KINDS
READS_RAW = False


@cache
def database():
    address = os.environ.get("TREEGEN_POSTGRES") or pytest.skip("TREEGEN_POSTGRES is not set")
    return pytest.importorskip("psycopg").connect(address, autocommit=True)


def score(query, columns, rows):
    with database().transaction(force_rollback=True), database().cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE records ({sql.definition(columns)})")
        with cursor.copy("COPY records FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return cursor.execute(query).fetchall()


run = partial(sql.labels_from, score, "postgres")
