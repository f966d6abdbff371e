"""Choosing a reader for whatever a caller passes as data, and aligning the columns it gives."""

import importlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from treegen import limits, progress
from treegen.data.arrays import is_text, mask
from treegen.data.block import Block, Source
from treegen.data.names import match_names, quoted_list
from treegen.data.notes import collected, note
from treegen.data.readers import c45, folders, frames, objects, partitions
from treegen.data.readers.streams import STANDARD_INPUT, Stream, extension, opened, shown_path
from treegen.errors import DataError, OptionError, suggestion
from treegen.model.recipe import ReadOptions
from treegen.prose import counted, quoted

# Each format, with the module of `readers` that reads it.
FORMATS = {
    "csv": "delimited",
    "jsonl": "objects",
    "parquet": "frames",
    "xlsx": "spreadsheet",
    "arff": "arff",
    "c45": "c45",
    **dict.fromkeys(("mbox", "eml", "text"), "folders"),
}
EXTENSIONS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    ".arff": "arff",
}
SIGNATURES = {
    "parquet": re.compile(rb"PAR1\x15"),
    "xlsx": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "jsonl": re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"'),
    "arff": re.compile(rb"(?i)\s*(%.*\n\s*)*@relation\s"),
}
# These would else be taken for text in the wrong encoding.
UNSUPPORTED = {
    "compressed with bzip2. Unpack it": re.compile(rb"BZh[1-9]1AY&SY"),
    "compressed with xz. Unpack it": re.compile(rb"\xfd7zXZ\0"),
    "compressed with Zstandard. Unpack it": re.compile(rb"\x28\xb5\x2f\xfd"),
    "a tar archive. Unpack it": re.compile(rb"(?s).{257}ustar *\0"),
    "a Feather file. Save it as Parquet": re.compile(rb"ARROW1\0"),
    "a SQLite database. Save it as a file of its own": re.compile(rb"SQLite format 3\0"),
}

# Names the format of a file that neither its extension nor a signature tells.
Fallback = Callable[[Stream], str]


@dataclass(frozen=True)
class Blocks:
    """Rows that are being read already, as data that can be read once."""

    blocks: Iterable[Block]

    def read_blocks(self) -> Iterator[Block]:
        return iter(self.blocks)


def listed_if_paths(data: Any) -> Any:
    """What `Path.glob` gives as a list, and any other data as it was."""
    if isinstance(data, io.IOBase):  # its lines would be taken for paths
        raise DataError("The data cannot be an open file. Pass its path, or csv.DictReader(file).")
    if not isinstance(data, Iterator) or frames.is_frame(data):
        return data
    first = list(islice(data, 1))
    return [*first, *data] if source_paths(first) else chain(first, data)


def source_paths(data: Any) -> list[Path]:
    """The files and folders that `data` names; none if it holds the records itself."""
    if hasattr(data, "read_blocks"):
        return list(getattr(data, "paths", ()))
    items = data if isinstance(data, (list, tuple)) else [data]
    if not all(isinstance(item, (str, os.PathLike)) for item in items):
        return []
    for name in map(os.fspath, items):
        if not name or "\0" in name:
            raise DataError(f"{quoted(name)} cannot be the name of a file.")
    paths = [Path(item) for item in items]
    # `credit.*` names both files of a C4.5 pair, which hold one set of cases.
    pairs = [c45.beside(path, ".data") for path in paths if extension(path) == ".names"]
    others = [path for path in paths if extension(path) != ".names"]
    return [path for path in pairs if path not in others] + others


def check_distinct(paths: Sequence[Path]) -> None:
    """Cases that are read twice count double, and get tested on themselves in cross-validation."""
    named: dict[Path, Path] = {}
    for path in paths:
        if (real := Path(os.path.realpath(path))) in named:
            raise DataError(f"{shown_path(path)} is named twice, so its cases would count double.")
        named[real] = path
    for real, path in named.items():
        if folder := next(filter(None, map(named.get, real.parents)), None):
            raise DataError(
                f"{shown_path(path)} lies in {shown_path(folder)}, so its cases would count "
                "double. Name only one of them."
            )


def read_blocks(
    data: Any, reading: ReadOptions, fallback: Fallback = lambda _: "csv"
) -> Iterator[Block]:
    """At least one block, with the column names of the first source in all."""
    if reading.format is not None and reading.format not in FORMATS:
        raise OptionError(
            f"--format takes one of {', '.join(FORMATS)}, not {quoted(reading.format)}."
            + suggestion(reading.format, FORMATS)
        )
    if reading.decimal not in (None, ".", ","):
        raise OptionError(f'--decimal takes "." or ",", not {quoted(str(reading.decimal))}.')
    first: Block | None = None
    rows = 0
    for block in _any_blocks(data, reading, fallback):
        first = block if first is None else first
        _check_fields(block)
        yield block if block.source is first.source else aligned(block, first)
        rows += len(block)
        progress.report(f"Reading: {counted(rows, 'row')}")
    if first is None:
        names = quoted_list(map(str, source_paths(data))) or "the data"
        raise DataError(" ".join([f"There are no cases in {names}.", *collected()[:1]]))


def _any_blocks(data: Any, reading: ReadOptions, fallback: Fallback) -> Iterator[Block]:
    if hasattr(data, "read_blocks"):  # a table in a database
        blocks: Iterator[Block] = data.read_blocks()
        return blocks
    if frames.is_frame(data):
        return frames.read_frame(data)
    data = listed_if_paths(data)
    if paths := source_paths(data):
        return chain.from_iterable(_path_blocks(path, reading, fallback) for path in paths)
    if isinstance(data, (Mapping, bytes)) or not isinstance(data, Iterable):
        raise DataError(
            "The data must be a path, a list of paths, a frame or an iterable of dicts, "
            f"not of type {type(data).__name__}."
        )
    return objects.read_objects(enumerate(data), Source("the data", "objects", "record"))


def _path_blocks(path: Path, reading: ReadOptions, fallback: Fallback) -> Iterator[Block]:
    if path == STANDARD_INPUT or not os.path.isdir(path):
        with opened(path) as stream:
            chosen = reading.format or _format(stream) or fallback(stream)
            reader = importlib.import_module(f"treegen.data.readers.{FORMATS[chosen]}")
            yield from reader.read(stream, replace(reading, format=chosen))
        return
    is_table = reading.format is not None and FORMATS[reading.format] != "folders"
    parts = partitions.table_parts(path)
    are_tables = all(extension(file) in EXTENSIONS and not file.is_dir() for file, *_ in parts)
    if not (is_table if reading.format else parts and are_tables):
        yield from folders.read_folder(path, reading)
        return
    for part in parts:
        if part.path.is_dir():
            note(f"Skipped the folder {shown_path(part.path)}.")
            continue
        yield from map(part.completed, _path_blocks(part.path, reading, fallback))


def _format(stream: Stream) -> str | None:
    for what, signature in UNSUPPORTED.items():
        if signature.match(stream.head):
            raise DataError(f"{stream.name} is {what} first.")
    if c45.has_names(stream.path):
        return "c45"
    signed = (name for name, signature in SIGNATURES.items() if signature.match(stream.head))
    named = EXTENSIONS.get(extension(stream.path))
    return named or next(signed, None) or folders.mail_format(stream)


def _check_fields(block: Block) -> None:
    for name, column in block.columns.items():
        if is_text(column.cells) and column.cells.get_total_buffer_size() > limits.FIELD_BYTES:
            too_long = mask(pc.greater(pc.binary_length(column.cells), limits.FIELD_BYTES))
            if too_long.any():
                raise DataError(
                    f"{block.place(too_long.nonzero()[0])}: {quoted(name)} holds a field past "
                    f"the limit of {limits.FIELD_BYTES >> 20} MB."
                )


def aligned(block: Block, first: Block) -> Block:
    """The block under the first source's names. Only objects may lack some, or add others."""
    found = match_names(first.named, block.named, block.source.name)
    renamed = {theirs: ours for ours, theirs in found.items()}
    lacked = [name for name in first.named if name not in found]
    added = [name for name in block.named if name not in renamed]
    if (lacked or added) and not (block.source.holds == first.source.holds == "objects" and found):
        differences = [f"lacks {quoted_list(lacked)}"] * bool(lacked)
        differences += [f"adds {quoted_list(added)}"] * bool(added)
        raise DataError(
            f"{block.source.name} must have the same columns as {first.source.name}, "
            f"but it {' and '.join(differences)}."
        )
    return replace(block, columns={renamed.get(n, n): c for n, c in block.columns.items()})
