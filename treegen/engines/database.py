"""Telling data that an engine holds from data that treegen reads itself. Nothing is opened yet."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treegen.errors import DataError, OptionError
from treegen.model.recipe import Origin, ReadOptions, RunOptions, flag
from treegen.options import Keywords, with_options
from treegen.passwords import without_passwords
from treegen.prose import visible

if TYPE_CHECKING:
    from treegen.data.block import Block

_SIGNATURES = {"sqlite": re.compile(rb"SQLite format 3\0"), "duckdb": re.compile(rb"(?s).{8}DUCK")}
_URL = re.compile(r"(?is)([a-z][a-z0-9:]+)(?:\+\w+)?(://.*)")
_SCHEMES = {"postgres": "postgres", "postgresql": "postgres", "spark": "spark", "sc": "spark"}
# PostgreSQL's other form of address. One pair alone would be a partition's folder.
_KEYWORDS = re.compile(r"(?:host|hostaddr|port|dbname|user|password|service) *=.* \w+ *=")
ENGINE_OPTIONS = {"query", "engine"}
# An engine's own reader cannot honour these.
_ONLY_WITHOUT_ENGINE = ("header", "encoding", "sheet")


@dataclass(frozen=True, eq=False)
class Database:
    """Rows that an engine holds or reads.

    address  a database file or a server's URL, which may hold a password
    paths    the files that are read: the database, or those of data
    frame    a DuckDB relation or a Spark frame
    columns  the only ones that need to be fetched, if not all do
    """

    engine: str
    address: str = field(default="", repr=False)
    paths: tuple[Path, ...] = ()
    frame: Any = None
    query: str | None = field(default=None, repr=False)
    reading: ReadOptions = field(default_factory=ReadOptions)
    threads: int | None = None
    columns: tuple[str, ...] = ()

    @property
    def origin(self) -> Origin:
        """What a model records. A file goes by its name, which is the same on any machine."""
        names = sorted(path.resolve().name for path in self.paths)
        place = ", ".join(names) or (self.address and public_address(self.address))
        return Origin(self.engine, place, without_passwords(self.query or "").strip())

    @property
    def name(self) -> str:
        return visible(self.origin.place) or ("the frame" if self.frame is not None else "Spark")

    def read_blocks(self) -> Iterator[Block]:
        """All the rows, a batch at a time, for `data.sources`."""
        from treegen.engines.table import opened

        with opened(self) as table:
            yield from table.blocks(table.select(self.columns), is_bounded=False)


def only_columns(data: Any, names: Iterable[str]) -> Any:
    """Spares a database the sending of other columns."""
    return replace(data, columns=tuple(names)) if isinstance(data, Database) else data


def resolve_source(data: Any, options: Keywords) -> Any:
    """A `Database`, where the data and the options name one. Any other data is as it was."""
    run = with_options(RunOptions(), options)
    found = data if isinstance(data, Database) else _database(data, run)
    if found is None:
        if run.query is not None or run.engine is not None:
            from treegen.data.sources import listed_if_paths, source_paths  # loads pyarrow

            for path in source_paths(listed_if_paths(data)):
                if not path.exists():
                    raise DataError(f"There is no file {visible(str(path))}.")
            raise OptionError(
                "--query and --engine need DATA that an engine can read: a DuckDB or SQLite file, "
                "a postgresql:// URL or, with --engine, Parquet or CSV files."
            )
        return data
    if run.engine not in (None, found.engine):
        raise OptionError(f"{found.name} is read by {found.engine}, so leave out --engine.")
    reading = with_options(ReadOptions(), options)
    for name in _ONLY_WITHOUT_ENGINE:
        if getattr(reading, name) != getattr(ReadOptions, name):
            given = flag("no_header" if name == "header" else name)
            raise OptionError(f"{given} is for files that are read without an engine.")
    query = found.query if run.query is None else run.query
    return replace(found, query=query, reading=reading, threads=run.threads)


def _database(data: Any, run: RunOptions) -> Database | None:
    if type(data).__name__ == "DuckDBPyRelation":
        return Database("duckdb", frame=data)
    if hasattr(type(data), "sparkSession"):
        return Database("spark", frame=data)
    items = data if isinstance(data, list | tuple) else [data]
    if isinstance(data, Iterator) and run.engine:
        items = list(data)
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return None
    names = list(map(os.fspath, items))
    servers = [each for each in map(_server, names) if each]
    files = [each for each in map(_file, names) if each]
    paths = tuple(Path(name) for name in names if not _URL.match(name))
    if len(servers) == 1 and servers[0].engine == "spark":
        return _on_spark(paths, servers[0].address, run)
    if databases := servers + files:
        if len(names) > 1:
            raise OptionError(
                f"{databases[0].name} is a database, so name it alone. Join tables in --query."
            )
        return databases[0]
    if run.engine == "spark":
        return _on_spark(paths, "", run)
    return Database(run.engine, paths=_present(paths)) if run.engine else None


def _server(name: str) -> Database | None:
    if _KEYWORDS.match(name) and not os.path.exists(name):
        return Database("postgres", name)
    if not (url := _URL.match(name)):
        return None
    if (scheme := url[1].lower()) not in _SCHEMES:
        raise DataError(
            f"treegen cannot open a {scheme}:// address. Name a postgresql:// one, or the file itself. "
            "For remote storage, pass a DuckDB relation or a Spark frame that reads it."
        )
    public_address(address := scheme + url[2])
    return Database(_SCHEMES[scheme], address)


def public_address(address: str) -> str:
    """The server and database, without the user, password or other parameters."""
    if _KEYWORDS.match(address):
        return " ".join(re.findall(r"(?<!\S)(?:host|port|dbname)=\S+", without_passwords(address)))
    found = re.fullmatch(r"(\w+://)(?:[^/@]*@)?([^@?;]*)(?:[?;]\w+=.*|\?)?", address)
    # The driver would take part of the password for a host or a port, and show it.
    if not found or re.match(r"[^/\[]*:(?!\d*(?:[/,]|$))", found[2]):
        raise DataError(
            "The database's URL has an @ or a / out of place. Leave the password out of it, and "
            "give that in PGPASSWORD or ~/.pgpass."
        )
    return found[1] + found[2]


def _file(name: str) -> Database | None:
    # Reading from a pipe would use up its first bytes.
    if not (os.path.isfile(name) and os.access(name, os.R_OK)):
        return None
    with open(name, "rb") as file:
        head = file.read(16)
    engine = next((each for each, form in _SIGNATURES.items() if form.match(head)), None)
    # The signature of DuckDB is short enough for a line of text to have it.
    return Database(engine, os.path.abspath(name), (Path(name),)) if engine and 0 in head else None


def _on_spark(paths: tuple[Path, ...], master: str, run: RunOptions) -> Database:
    """A name that is no file is a table of the catalogue."""
    is_table = len(paths) == 1 and re.fullmatch(r"\w+(\.\w+){0,2}", str(paths[0]))
    if is_table and not paths[0].exists() and paths[0].suffix not in (".csv", ".parquet"):
        if run.query is not None and re.fullmatch(r"\S+", run.query):
            raise OptionError("DATA and --query both name a table. Leave out --query.")
        return Database("spark", master, query=str(paths[0]))
    return Database("spark", master, _present(paths))


def _present(paths: tuple[Path, ...]) -> tuple[Path, ...]:
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise DataError(f"--engine reads files and folders, and {visible(str(path))} is none.")
    return paths
