"""One module an engine. Each has a `Connection`, which takes a `Database`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from treegen.errors import DataError
from treegen.model.expressions import ColumnType

BATCH_ROWS = 2**16
FILE_COLUMN = "treegen_file"


class Scan(NamedTuple):
    """Files with the same columns. Without a delimiter they are Parquet.

    The columns of CSV are called `c0` and so on. They are text, so that 007 does not become 7.
    """

    paths: Sequence[str]
    delimiter: str | None
    width: int


class Driver(ABC):
    """A connection that only reads. All but `cancel` is called on one thread.

    errors  what the driver raises
    frame   a SELECT of the frame that was given, if one was
    stack   what is to be closed
    """

    errors: tuple[type[BaseException], ...] = ()
    frame: str | None = None
    # The types whose values come as SQL reads them. Any other is cast to text in the engine.
    plain_types = ".*"
    # Ends a subquery whose columns would else be computed again wherever they are used.
    fence = ""

    def __init__(self) -> None:
        self.stack = ExitStack()

    @abstractmethod
    def connect(self, database: Any) -> None: ...

    def scan(self, files: Scan) -> str:
        """What follows FROM: the files' own columns, and each row's path as `FILE_COLUMN`."""
        raise NotImplementedError

    @abstractmethod
    def describe(self, sql: str) -> list[tuple[str, str]]:
        """The name and the type of each column of a SELECT. Names may repeat."""

    @abstractmethod
    def batches(self, sql: str, is_bounded: bool) -> Iterator[Any]:
        """At least one Arrow batch or table. A bounded result may be fetched all at once."""

    def column_type(self, kind: str, arrived_as: ColumnType) -> ColumnType:
        """From the engine's name for a type, and what its values were in Arrow."""
        return arrived_as

    @abstractmethod
    def row_hash(self, columns: Mapping[str, Any]) -> str:
        """A BIGINT from these SQL columns, which come with their Arrow types."""

    @abstractmethod
    def cancel(self) -> None:
        """Stops the query that is running, if one is."""

    def reason(self, error: BaseException) -> str:
        return str(error)


def library(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise DataError(
            f"This source needs the package {module.partition('.')[0]}. "
            f"Install treegen with its extra: pip install '.[{extra}]'"
        ) from None


def values(name: str, columns: str, rows: Iterable[Sequence[object]]) -> str:
    """A table of literals to join, in the one form that every engine takes."""
    listed = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
    return f"(WITH v({columns}) AS (VALUES {listed}) SELECT * FROM v) AS {name}"
