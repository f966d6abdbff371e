"""Excel and OpenDocument workbooks, whose cells are read as a CSV export would spell them."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from treegen.data.arrays import spelled, spelling
from treegen.data.block import Block, Source, new_block, python_column
from treegen.data.names import match_names, quoted_list
from treegen.data.readers.grid import HEAD_ROWS, cases_only, find_header
from treegen.data.readers.streams import Stream
from treegen.errors import DataError
from treegen.model.recipe import ReadOptions
from treegen.prose import quoted, visible


def read(stream: Stream, reading: ReadOptions, notes: list[str]) -> Iterator[Block]:
    try:
        import python_calamine as calamine
    except ImportError:
        raise DataError(
            f"Reading {stream.name} needs treegen's xlsx extra: pip install python-calamine"
        ) from None
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(stream.file.read()))
        visible_sheets = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        if reading.sheet is None:
            sheet = _first_table(list(map(book.get_sheet_by_name, visible_sheets)), stream, notes)
        else:
            sheet = book.get_sheet_by_name(_sheet_name(reading.sheet, book.sheet_names, stream))
        rows = sheet.to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise DataError(
            f"{stream.name} cannot be read as a workbook: {visible(str(error))}. "
            "If it is a zip archive, unpack it; if something else, say what with --format."
        ) from None
    source = Source(f"{stream.name}, sheet {quoted(sheet.name)}")
    head = [[spelling(cell) or "" for cell in row] for row in rows[:HEAD_ROWS]]
    headers, above = find_header(head, source.name, reading, notes)
    typed = (python_column([row[i] for row in rows[above:]]) for i in range(len(headers)))
    columns = [replace(column, cells=spelled(column.cells)) for column in typed]
    yield cases_only(new_block(source, headers, columns, range(above + 1, len(rows) + 1)), notes)


def _first_table(sheets: list[Any], stream: Stream, notes: list[str]) -> Any:
    """The first sheet that is more than a cover or a list of remarks."""
    used = [sheet for sheet in sheets if sheet.height]
    if not used:
        raise DataError(f"{stream.name} is empty.")
    chosen = next((sheet for sheet in used if sheet.width > 1 and sheet.height > 1), used[0])
    if others := [sheet.name for sheet in used if sheet is not chosen]:
        notes.append(
            f"Read the sheet {quoted(chosen.name)} of {stream.name}, which also has "
            f"{quoted_list(others)}; --sheet picks another."
        )
    return chosen


def _sheet_name(wanted: str, names: list[str], stream: Stream) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if name := match_names([wanted], names, stream.name).get(wanted) or by_number.get(wanted):
        return name
    raise DataError(
        f"{stream.name} has no sheet {quoted(wanted)}. --sheet takes one of {quoted_list(names)}."
    )
