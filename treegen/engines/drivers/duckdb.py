"""DuckDB: a database file, files of data, or a relation of the caller's."""

import glob
import tempfile
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from typing import Any

from treegen.emitter.sql.dialects import DIALECTS
from treegen.engines.database import Database
from treegen.engines.drivers import BATCH_ROWS, FILE_COLUMN, Driver, Scan, library
from treegen.errors import OptionError

# It runs inside this process, and by default would keep all that it has read. So a query gets the
# least of these limits that is enough, and DuckDB's own where neither is.
_MEGABYTES_A_THREAD = (64, 256)
_string = DIALECTS["duckdb"].string


class Connection(Driver):
    plain_types = (
        r"BOOLEAN|U?(TINY|SMALL|BIG)INT|U?INTEGER|HUGEINT|FLOAT|DOUBLE|DECIMAL.*|VARCHAR|ENUM.*"
        r"|DATE|TIME|TIMESTAMP.*|.*\]|(STRUCT|MAP).*"
    )
    _connection: Any = None
    _relation: Any = None
    _limits: tuple[str, ...] = ()
    _default_limit = ""

    def connect(self, database: Database) -> None:
        self._duckdb = duckdb = library("duckdb", "duckdb")
        self.errors = (duckdb.Error, OSError)
        if database.frame is not None:
            self._relation, self._view = database.frame, f"treegen_{uuid.uuid4().hex}"
            self.frame = f"SELECT * FROM {self._view}"
            self.stack.callback(self._relation.query, self._view, f"DROP VIEW {self._view}")
            return
        config = {"temp_directory": self.stack.enter_context(tempfile.TemporaryDirectory())}
        self._connection = self.stack.enter_context(
            duckdb.connect(database.address or ":memory:", bool(database.address), config)
        )
        ((threads, self._default_limit),) = self._connection.execute(
            "SELECT current_setting('threads'), current_setting('memory_limit')"
        ).fetchall()
        threads = database.threads or threads
        self._limits = tuple(f"{each * (threads + 1)}MB" for each in _MEGABYTES_A_THREAD)
        self._connection.execute(
            f"SET threads = {threads}; SET TimeZone = 'UTC'; SET enable_progress_bar = false"
        )

    def scan(self, files: Scan) -> str:
        paths = ", ".join(_string(glob.escape(path)) for path in files.paths)
        shared = f"[{paths}], hive_partitioning = false, filename = '{FILE_COLUMN}'"
        if files.delimiter is None:
            return f"read_parquet({shared})"
        columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(files.width))
        return (
            f"read_csv({shared}, columns = {{{columns}}}, auto_detect = false, header = true, "
            f"""delim = {_string(files.delimiter)}, quote = '"', escape = '"')"""
        )

    def describe(self, sql: str) -> list[tuple[str, str]]:
        tables = self.batches(f"SELECT column_name, column_type FROM (DESCRIBE {sql})", True)
        return [(row["column_name"], row["column_type"]) for t in tables for row in t.to_pylist()]

    def batches(self, sql: str, is_bounded: bool) -> Iterator[Any]:
        parser = self._connection or self.stack.enter_context(self._duckdb.connect())
        if len(parser.extract_statements(sql)) != 1:
            raise OptionError("--query takes the name of a table, or one SELECT.")
        while True:
            # A stream cannot start again once it has given rows, so it gets room to spare.
            limits = self._limits if is_bounded else self._limits[1:]
            batches = self._run(sql, limits[0] if limits else self._default_limit)
            try:
                held = deque(batches if is_bounded else [next(batches)])
                break
            except self.errors as error:
                # Arrow passes DuckDB's error on as text.
                if not limits or "Out of Memory" not in str(error):
                    raise
                self._limits = self._limits[1:]
        with closing(batches):
            while held:
                yield held.popleft()
            yield from batches

    def _run(self, sql: str, memory_limit: str) -> Generator[Any, None, None]:
        if self._relation is not None:
            result = self._relation.query(self._view, sql)
        else:
            result = self._connection.execute(f"SET memory_limit = '{memory_limit}'").sql(sql)
        with result.to_arrow_reader(BATCH_ROWS) as reader:
            yield next(reader, None) or reader.schema.empty_table()
            yield from reader

    def row_hash(self, columns: Mapping[str, Any]) -> str:
        # Its way of combining columns leaves the last one's bits unmixed.
        return f"CAST(hash(hash({', '.join(columns)})) >> 1 AS BIGINT)"

    def cancel(self) -> None:
        # A relation has no public way to its connection.
        if connection := self._connection or getattr(self._relation, "_con", None):
            connection.interrupt()
