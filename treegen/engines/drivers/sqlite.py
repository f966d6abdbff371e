"""A SQLite file."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pyarrow as pa

from treegen.data.block import python_column
from treegen.engines.database import Database
from treegen.engines.drivers import BATCH_ROWS, Driver

_MOST_ARGUMENTS = 100


class Connection(Driver):
    errors = (sqlite3.Error, sqlite3.Warning)
    fence = "LIMIT -1 OFFSET 0"
    _connection: sqlite3.Connection | None = None

    def connect(self, database: Database) -> None:
        uri = f"{Path(database.address).resolve().as_uri()}?mode=ro"
        self._connection = self.stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        self._connection.create_function("treegen_hash", -1, _hash, deterministic=True)
        # In one transaction, every scan sees the same rows.
        self._connection.execute("BEGIN")

    def describe(self, sql: str) -> list[tuple[str, str]]:
        assert self._connection
        return [(column[0], "") for column in self._connection.execute(sql).description]

    def batches(self, sql: str, is_bounded: bool) -> Iterator[Any]:
        assert self._connection
        cursor = self._connection.execute(sql)
        names, rows = [column[0] for column in cursor.description], cursor.fetchmany(BATCH_ROWS)
        if not rows:
            yield pa.table([pa.nulls(0)] * len(names), names)
        while rows:
            yield pa.table(list(map(_array, zip(*rows))), names)
            rows = cursor.fetchmany(BATCH_ROWS)

    def row_hash(self, columns: Mapping[str, Any]) -> str:
        names, starts = list(columns), range(0, len(columns), _MOST_ARGUMENTS)
        parts = [f"treegen_hash({', '.join(names[i : i + _MOST_ARGUMENTS])})" for i in starts]
        return parts[0] if len(parts) == 1 else f"treegen_hash({', '.join(parts)})"

    def cancel(self) -> None:
        if self._connection:
            with suppress(sqlite3.ProgrammingError):  # it is closed already
                self._connection.interrupt()


def _array(values: Sequence[object]) -> Any:
    """A column's cells may each have a type of their own."""
    if len(set(map(type, values)) - {type(None)}) <= 1:
        return pa.array(values)
    return python_column(values).cells


def _hash(*cells: object) -> int:
    digest = blake2b(ascii(cells).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
