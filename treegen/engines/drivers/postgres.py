"""A PostgreSQL server. Rows come by COPY, which unlike a cursor lets a query run in parallel."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

import pyarrow as pa
from pyarrow import csv

from treegen.engines.database import Database
from treegen.engines.drivers import BATCH_ROWS, Driver, library
from treegen.model.expressions import ColumnType

_SETTINGS = {
    "default_transaction_read_only": "on",
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    # Compiling a tree of thousands of tests takes far longer than running it.
    "jit": "off",
    # The transaction waits while the sample is learned from.
    "idle_in_transaction_session_timeout": "0",
    # The server then drops a query whose client has gone.
    "client_connection_check_interval": "2000",
}
# Any other type is read as its text, as it would be from an exported file.
_TYPES = {
    "bool": pa.bool_(),
    **dict.fromkeys(("int2", "int4", "int8"), pa.int64()),
    **dict.fromkeys(("float4", "float8"), pa.float64()),
}
# What those texts stand for.
_COLUMN_TYPES: dict[str, ColumnType] = {
    "numeric": "float",
    "float4": "float32",
    **dict.fromkeys(("text", "varchar"), "string"),
    **dict.fromkeys(("date", "time", "timestamp", "timestamptz"), "moment"),
}
_MOST_BYTES = 32 * 2**20


class Connection(Driver):
    fence = "OFFSET 0"
    _connection: Any = None

    def connect(self, database: Database) -> None:
        self._psycopg = psycopg = library("psycopg", "postgres")
        self.errors = (psycopg.Error, UnicodeError, pa.ArrowException)
        opened = psycopg.connect(
            database.address, client_encoding="UTF8", fallback_application_name="treegen"
        )
        self._connection = self.stack.enter_context(closing(opened))
        # In one such transaction, every scan sees the same rows.
        opened.read_only, opened.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
        opened.execute("SELECT 1")  # begins it, so that each setting is only a savepoint
        # A server has only the settings of its own version.
        for name, value in _SETTINGS.items():
            setting = "SELECT set_config(name, %s, true) FROM pg_settings WHERE name = %s"
            # A server on Windows has the last of them, and refuses it.
            with suppress(psycopg.errors.InvalidParameterValue), opened.transaction():
                opened.execute(setting, (value, name))

    def describe(self, sql: str) -> list[tuple[str, str]]:
        # A binary result needs the protocol that takes only one statement.
        cursor = self._connection.execute(f"SELECT * FROM ({sql}) AS q LIMIT 0", binary=True)
        names = {kind.oid: kind.name for kind in self._connection.adapters.types}
        return [(column.name, names.get(column.type_code, "")) for column in cursor.description]

    def batches(self, sql: str, is_bounded: bool) -> Iterator[Any]:
        names, types = zip(*self.describe(sql))
        schema = pa.schema((str(i), _TYPES.get(kind, pa.string())) for i, kind in enumerate(types))
        lines, count, sent = bytearray(), 0, False
        with self._connection.cursor().copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)") as copy:
            for line in copy:
                lines += line
                count += 1
                if count == BATCH_ROWS or len(lines) > _MOST_BYTES:
                    yield _parsed(lines, schema).rename_columns(names)
                    lines, count, sent = bytearray(), 0, True
        if count or not sent:
            yield (_parsed(lines, schema) if count else schema.empty_table()).rename_columns(names)

    def column_type(self, kind: str, arrived_as: ColumnType) -> ColumnType:
        return _COLUMN_TYPES.get(kind, arrived_as if kind in _TYPES else "")

    def row_hash(self, columns: Mapping[str, Any]) -> str:
        return f"""hashtextextended(ROW({', '.join(columns)})::text COLLATE "C", 0)"""

    def cancel(self) -> None:
        if self._connection:
            with suppress(self._psycopg.Error):
                self._connection.cancel_safe(timeout=5)

    def reason(self, error: BaseException) -> str:
        return getattr(getattr(error, "diag", None), "message_primary", None) or str(error)


def _parsed(lines: bytearray, schema: Any) -> Any:
    return csv.read_csv(
        pa.BufferReader(pa.py_buffer(lines)),
        csv.ReadOptions(column_names=schema.names, block_size=len(lines) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
