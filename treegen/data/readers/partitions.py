"""Tables that are kept as a folder of files, whose subfolders may be named `column=value`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from treegen.data.block import Block, RawColumn
from treegen.data.names import column_name
from treegen.data.readers import delta
from treegen.data.readers.frames import arrow_column
from treegen.data.readers.streams import contents, shown_path
from treegen.errors import DataError
from treegen.prose import visible

NULL = "__HIVE_DEFAULT_PARTITION__"
Values = Mapping[str, str | None]
# These keep replaced rows in their folders, and only their own records tell which.
VERSIONED = {"Hudi": ".hoodie/hoodie.properties", "Iceberg": "metadata/*.metadata.json"}


class Part(NamedTuple):
    """A file of a table, or a subfolder that is no partition.

    values  what all its rows share
    schema  the table's other columns, where a log lists them; an older file may lack some
    """

    path: Path
    values: Values
    schema: Any = None

    def completed(self, block: Block) -> Block:
        """Rows of the file with the table's columns. The partition's come first."""
        columns = dict(block.columns)
        if self.schema is not None:
            columns = {
                name: columns.get(name) or arrow_column(pa.nulls(len(block), kind))
                for name, kind in zip(map(column_name, self.schema.names), self.schema.types)
            }
            block = replace(block, label=list(columns)[-1])
        shared = {
            name: RawColumn(
                pa.repeat(pa.scalar(value, pa.string()), len(block)), {block.source: key}
            )
            for key, value in self.values.items()
            if (name := column_name(key)) not in columns
        }
        return replace(block, columns=shared | columns)


def table_parts(folder: Path) -> list[Part]:
    """The folder may also be one partition of a table."""
    whole = root = Path(os.path.realpath(folder))
    while "=" in root.name and not (root / delta.LOG).is_dir():
        root = root.parent
    for name, pattern in VERSIONED.items():
        # Iceberg keeps its files in a subfolder.
        if any(root.glob(pattern)) or (root.name == "data" and any(root.parent.glob(pattern))):
            raise DataError(
                f"{shown_path(folder)} is an Apache {name} table. Export it as Parquet."
            )
    if os.path.isdir(root / delta.LOG):
        files, schema = delta.current_version(folder if root == whole else root)
        if root != whole:
            files = {
                folder / p.relative_to(whole): v for p, v in files.items() if whole in p.parents
            }
        return [Part(path, files[path], schema) for path in sorted(files)]
    parts = []
    pending: list[tuple[Path, Values]] = [(folder, {})]
    while pending:
        parent, values = pending.pop()
        for path in contents(parent):
            name, equals, value = (unquote(part) for part in visible(path.name).partition("="))
            if name and equals and name not in values and os.path.isdir(path):
                pending.append((path, {**values, name: None if value == NULL else value}))
            elif not name.startswith((".", "_", "~$")):
                parts.append(Part(path, values))
    return sorted(parts, key=lambda part: part.path)
