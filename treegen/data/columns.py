"""Raw columns to features: each one typed and encoded, or left out for a reason."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pyarrow as pa

from treegen import progress
from treegen.data.arrays import among
from treegen.data.block import Block
from treegen.data.categories import category_column
from treegen.data.cells import Cells
from treegen.data.dataset import Codes, Column, NumberColumn
from treegen.data.identifiers import first_words_tell_label, number_keys
from treegen.data.kinds import guess_kind
from treegen.data.notes import merged_decimals, mixed_units, mostly_numbers, unread_quantities
from treegen.data.numerals import (
    Numerals,
    number_column,
    proven_decimal,
    read_numerals,
    settled,
    stray_error,
)
from treegen.data.text import text_column
from treegen.model.recipe import CaseOptions, ReadOptions
from treegen.model.schema import Kind
from treegen.prose import quoted
from treegen.threads import in_parallel

MANY_ROWS = 100_000
REASONS = {
    "empty": "has no values",
    "date": "holds dates",
    "duration": "holds durations, not numbers",
    "name": "looks like an identifier",
    "nested": "holds lists or objects",
    "ignored": "is ignored",
    "unnamed": "has no name",
}


@dataclass(frozen=True, eq=False)
class _Survey:
    """`kind` is a feature's kind, or a key of REASONS."""

    cells: Cells
    kind: str
    numerals: Numerals | None = None
    is_guess: bool = False
    notes: tuple[str, ...] = ()


def encode_columns(
    table: Block,
    chosen: Mapping[str, Kind],
    labels: Codes,
    reading: ReadOptions,
    options: CaseOptions,
    notes: list[str],
) -> tuple[list[Column], dict[str, str]]:
    """The features, and the reason for each column left out. It empties `table.columns`."""
    progress.report("Typing columns")

    def survey(name: str) -> _Survey:
        cells = Cells(name, table.columns.pop(name), reading.missing)
        if len(labels) > MANY_ROWS:
            pa.default_memory_pool().release_unused()
        return _survey(cells, chosen.get(name), labels, reading.decimal)

    names = list(table.columns)
    # The small columns go first, to free memory for the hash tables of the large ones.
    by_size = sorted(names, key=lambda name: table.columns[name].cells.nbytes)
    surveys = dict(zip(by_size, in_parallel(survey, by_size)))
    decimal = proven_decimal(s.numerals for s in surveys.values() if s.numerals)
    left_out = {name: REASONS[s.kind] for name, s in surveys.items() if s.kind in REASONS}
    guessed = {name for name, s in surveys.items() if s.is_guess}
    for found in map(surveys.__getitem__, names):
        notes += found.notes
        if found.numerals is not None:
            describe = mixed_units if found.kind == "number" else mostly_numbers
            notes += describe(found.cells, found.numerals)
    numeric = [name for name in names if surveys[name].kind == "number"]
    encoded = in_parallel(lambda name: _numbers(surveys.pop(name), decimal, table), numeric)
    columns: dict[str, Column] = dict(zip(numeric, encoded))
    for name, found in surveys.items():
        if found.kind == "category":
            columns[name] = category_column(found.cells, options.keep_case)
        elif found.kind == "text":
            feature = found.cells.feature("text", among(found.cells.texts, reading.missing))
            columns[name] = text_column(feature, found.cells, options.stop_words)
    suspects = [column for column in encoded if column.feature.name in guessed]
    left_out |= dict.fromkeys(number_keys(suspects, [*columns.values()], labels), REASONS["name"])
    return (
        [columns[name] for name in names if name not in left_out],
        {name: left_out[name] for name in names if name in left_out},
    )


def _survey(cells: Cells, chosen: Kind | None, labels: Codes, decimal: str | None) -> _Survey:
    known = chosen or cells.declared
    if known not in (None, "string"):
        if known not in REASONS and not cells.present.any():
            return _Survey(cells, "empty")
        return _Survey(cells, known, read_numerals(cells, decimal) if known == "number" else None)
    numerals = read_numerals(cells, decimal)
    kind = guess_kind(cells, numerals)
    if kind == "name" and first_words_tell_label(cells, labels):
        kind = "text"
    notes = tuple(
        merged_decimals(cells) if kind == "number" else unread_quantities(cells, numerals)
    )
    return _Survey(cells, kind, numerals if kind in ("number", "category") else None, True, notes)


def _numbers(survey: _Survey, decimal: str | None, table: Block) -> NumberColumn:
    cells = survey.cells
    assert survey.numerals is not None
    if survey.numerals.strays.any():
        advice = (
            "Mend those cells, name a marker for missing values with --missing, or pass "
            f"--categorical {quoted(cells.name)}."
        )
        raise stray_error(cells, survey.numerals.strays, table, advice)
    numerals = settled(cells, survey.numerals, decimal, table)
    feature = replace(cells.feature("number", numerals.missing), notations=numerals.notations)
    return number_column(feature, cells, numerals.values)
