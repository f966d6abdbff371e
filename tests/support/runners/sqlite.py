import sqlite3
from contextlib import closing
from functools import partial

from support import sql

KINDS = sql.KINDS
READS_RAW = False


def score(query, columns, rows):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE records ({sql.definition(columns)})")
        database.executemany(f"INSERT INTO records VALUES ({', '.join('?' * len(columns))})", rows)
        return database.execute(query).fetchall()


run = partial(sql.labels_from, score, "sqlite")
