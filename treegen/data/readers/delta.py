"""The current files and columns of a Delta table, whose folder also holds its earlier versions."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from treegen.data.arrays import as_text
from treegen.data.readers.streams import shown_path
from treegen.errors import DataError
from treegen.prose import visible

LOG = "_delta_log"


def current_version(folder: Path) -> tuple[dict[Path, dict[str, str | None]], Any]:
    """Each file with its partition's values, and the Arrow schema of the other columns."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise DataError(
            f"{shown_path(folder)} is a Delta table, which needs the package deltalake. "
            "Install treegen with its extra: pip install '.[delta]'"
        ) from None
    try:
        table = DeltaTable(folder.absolute().as_uri())
        metadata, schema = table.metadata(), pa.schema(table.schema().to_arrow())
        files = pa.table(table.get_add_actions(flatten=False))
        has_deletions = any(map(len, pa.RecordBatchReader.from_stream(table.deletion_vectors())))
    except (DeltaError, OSError, ValueError) as error:
        reason = visible(str(error).partition("\n")[0])
        raise DataError(f"The Delta table {shown_path(folder)} cannot be read: {reason}") from None
    paths = files["path"].to_pylist()
    # The files are read as plain Parquet, so that an engine can read them too.
    unreadable = {
        "marks deleted rows in deletion vectors": has_deletions,
        "maps its columns to other names": metadata.configuration.get(
            "delta.columnMapping.mode", "none"
        )
        != "none",
        "has files outside its folder": any(map(_lies_outside, paths)),
    }
    for cause in filter(unreadable.__getitem__, unreadable):
        raise DataError(
            f"The Delta table {shown_path(folder)} {cause}. Export it as plain Parquet."
        )
    names, flat = metadata.partition_columns, files.flatten()
    values = {name: as_text(flat[f"partition.{name}"]).to_pylist() for name in names if paths}
    return (
        {
            folder / unquote(path): {n: values[n][row] for n in names}
            for row, path in enumerate(paths)
        },
        pa.schema(field for field in schema if field.name not in names),
    )


def _lies_outside(path: str) -> bool:
    return (
        bool(urlsplit(path).scheme)
        or (own := Path(unquote(path))).is_absolute()
        or ".." in own.parts
    )
