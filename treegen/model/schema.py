"""Features, and how each reads its value from a raw record."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from treegen.errors import DataError
from treegen.model.values import dates
from treegen.model.values.numbers import BANDS, BLANKS, NO_NUMBER, parse_number
from treegen.model.values.words import words
from treegen.prose import decimal, quoted

Kind = Literal["number", "category", "text"]
Reading = Literal["", "order", "date", "weekday", "month", "time", "days", "hours"]
Record = Mapping[str, Any]
# Missing is NaN for a number, "" for a category, and no words for a text.
Value = float | str | set[str]

# How None, NaN and the frame libraries' own missing values print.
ABSENT = ("None", "nan", "NaN", "<NA>", "NaT")
# The categories that a date is read as.
CYCLES: Mapping[str, tuple[str, ...]] = {"weekday": dates.WEEKDAYS, "month": dates.MONTHS}
# The readings that take two columns.
SPANS = ("days", "hours")
# A column of one of these pairs, in any case, is a boolean.
_BOOLEANS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("1", "0"))
# The zeros that a typed number's fraction ends in, or a Decimal's 0E-18. The groups, joined, are the rest.
TRAILING_ZEROS = "^(-?[0-9]+)(?:[.]0*|([.][0-9]*[1-9])0*|(?<=^0)E-[0-9]+)$"


@dataclass(frozen=True)
class DateColumn:
    """A column of dates or times. `notations` are formats, as `values/dates.py` has them.

    `zone` is that of the column's type, on whose clock the rules were learned.
    """

    name: str
    headers: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    notations: tuple[str, ...] = ()
    zone: str = ""

    def moment(self, cell: object, needs_day: bool) -> dates.Moment | None:
        if not (text := _text(cell, self.missing)):
            return None
        moment = dates.parse_moment(text, self.notations)
        if moment is None or (needs_day and moment.day is None):
            what = "date" if needs_day else "time"
            raise DataError(f"{quoted(self.name)} must be a {what}, not {quoted(text)}")
        return moment


@dataclass(frozen=True)
class Feature:
    """A column, or two, and a reading of it, with the spellings that its training data used.

    values     a category's values, in declared order or else sorted
    headers    other keys that the column had, such as its name with a space before it
    missing    trimmed cells that stand for no value, such as `?`
    variants   trimmed cells that are another spelling of a value, with that value
    notations  keys of `numbers.NOTATIONS`, in its order
    tokens     what a text is split into beside single words; see `values/words.py`
    reading    "order" is a number: the place among `values`, from 1. The others are of dates.
    sources    the columns of dates that are read; a span runs from the first to the second
    """

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    variants: Mapping[str, str] = field(default_factory=dict, hash=False)
    notations: tuple[str, ...] = ()
    tokens: tuple[str, ...] = ()
    reading: Reading = ""
    sources: tuple[DateColumn, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the data's columns that the value comes from."""
        return tuple(source.name for source in self.sources) or (self.name,)

    @property
    def is_banded(self) -> bool:
        return any(name in BANDS for name in self.notations)

    def read(self, record: Record, is_loose: bool = True) -> Value:
        """The feature's value. If `is_loose`, a key may differ in case and spacing."""
        if self.sources:
            return self._of_dates([_cell(record, each, is_loose) for each in self.sources])
        cell = _cell(record, self, is_loose)
        if self.kind == "number":
            return self.number(cell)
        return self.category(cell) if self.kind == "category" else self.words(cell)

    def text(self, cell: object) -> str:
        """The cell as trimmed text, which is empty where the value is missing."""
        return _text(cell, self.missing)

    def words(self, cell: object) -> set[str]:
        return words(self.text(cell), self.tokens)

    def number(self, cell: Any) -> float:
        if self.reading == "order":
            return float(self.codes.get(self.category(cell), math.nan))
        if type(cell) is not float:
            if (text := self.text(cell)).lower() in ("", *NO_NUMBER):
                return math.nan
            cell = parse_number(text, self.notations) if isinstance(cell, str) else _double(cell)
            if cell is None:
                raise DataError(f"{quoted(self.name)} must be a number, not {quoted(text)}")
        return math.nan if cell in self.missing_numbers else float(cell)

    def category(self, cell: object) -> str:
        text = self.text(cell)
        if isinstance(cell, str):
            return self.spellings.get(text, text)
        plain = text.lower() if text in ("True", "False") else re.sub(TRAILING_ZEROS, r"\1\2", text)
        return self.typed_values.get(plain, plain)

    def _of_dates(self, cells: Sequence[object]) -> float | str:
        moments = [s.moment(cell, self.reading != "time") for s, cell in zip(self.sources, cells)]
        start, end = moments[0], moments[-1]
        if start and self.reading == "time":
            return float(dates.time_number(start.seconds))
        if not (start and start.day and end and end.day):
            return "" if self.kind == "category" else math.nan
        if self.reading == "weekday":
            return dates.WEEKDAYS[start.day.weekday()]
        if self.reading == "month":
            return dates.MONTHS[start.day.month - 1]
        days = (end.day - start.day).days
        if self.reading == "hours":
            return (86_400 * days + end.seconds - start.seconds) / 3600
        return float(days if self.reading == "days" else dates.date_number(start.day))

    def number_of(self, literal: str) -> float:
        """The number that a person means by `2024-03-12`, `08:00`, `M` or `18`."""
        text = literal.strip(BLANKS)
        number: float | None = None
        if self.reading not in ("date", "time"):
            number = self.codes.get(text) if self.reading == "order" else parse_number(text)
        elif moment := dates.parse_moment(text):
            if self.reading == "date" and moment.day and not moment.seconds:
                number = dates.date_number(moment.day)
            elif self.reading == "time" and not moment.day:
                number = dates.time_number(moment.seconds)
        if number is None or math.isnan(number):
            wanted = {
                "date": "a date such as 2024-03-12",
                "time": "a time such as 08:00",
                "order": "one of its ordered values",
            }.get(self.reading, "a number")
            raise DataError(f"{quoted(self.name)} takes {wanted}, not {quoted(text)}")
        return float(number)

    def literal(self, number: float) -> str:
        """The reverse of `number_of`. A number between two values gives the lower."""
        if self.reading == "date":
            return dates.last_date(number).isoformat()
        if self.reading == "time":
            clock = dates.parts(dates.time_number(max(dates.last_second(number), 0)))
            return ":".join(f"{part:02}" for part in clock[: 3 if clock[2] else 2])
        if self.reading == "order":
            return self.values[int(min(max(number, 1), len(self.values))) - 1]
        return decimal(number)

    @cached_property
    def missing_numbers(self) -> frozenset[float]:
        """A marker such as -999 stands for no value however it is typed or spelled."""
        return marker_numbers(self.missing, self.notations)

    @cached_property
    def booleans(self) -> Mapping[str, str]:
        """The values that are `true` and `false`, if the column has no others."""
        lowered = {value.lower(): value for value in self.values}
        for pair in _BOOLEANS:
            if lowered.keys() <= set(pair) and len(lowered) == len(self.values):
                return {b: lowered[word] for b, word in zip(_BOOLEANS[0], pair) if word in lowered}
        return {}

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """The texts that stand for another value: the variants, and how programs write booleans."""
        cases = str.lower, str.title, str.upper
        written = {case(word): value for word, value in self.booleans.items() for case in cases}
        return {t: v for t, v in written.items() if t not in self.codes} | dict(self.variants)

    @cached_property
    def codes(self) -> Mapping[str, int]:
        """Each value's place among the values, counted from 1."""
        return {value: code for code, value in enumerate(self.values, 1)}

    @cached_property
    def typed_values(self) -> Mapping[str, str]:
        """Where a caller's `True` or `3.0` belongs, if the file did not spell it plainly.

        The plain spellings are `true` and `3`. A file's `TRUE`, `3.0` or `003` is found
        through this table, which is never used for a string.
        """
        spelled = {value: value for value in self.values} | dict(self.variants)
        table: dict[str, str] = {}
        for spelling, value in spelled.items():
            plain = plain_spelling(spelling)
            if plain is not None:
                table.setdefault(plain, spelled.get(plain, value))
        for word, value in self.booleans.items():
            table |= {word: value, "1" if word == "true" else "0": value}
        table |= dict.fromkeys(map(decimal, self.missing_numbers), "")
        return {plain: value for plain, value in table.items() if plain != value}


def marker_numbers(markers: Iterable[str], notations: Sequence[str] = ()) -> frozenset[float]:
    numbers = (parse_number(marker, notations) for marker in markers)
    return frozenset(number for number in numbers if number is not None and math.isfinite(number))


def plain_key(key: object) -> str:
    """What a key shares with its column's name. A byte order mark leaves quotes on the first."""
    return "".join(str(key).split()).strip('\ufeff"').lower()


def _cell(record: Record, column: Feature | DateColumn, is_loose: bool) -> object:
    """What is under the first of the column's keys that is not None."""
    cell = record.get(column.name)
    for header in column.headers:
        if cell is None:
            cell = record.get(header)
    if cell is None and is_loose and column.name not in record:
        plain = plain_key(column.name)
        return next((cell for key, cell in record.items() if plain_key(key) == plain), None)
    return cell


def _text(cell: object, markers: Sequence[str]) -> str:
    if isinstance(cell, str):
        text = cell.strip(BLANKS)
        return "" if text in markers else text
    text = str(cell)
    return "" if text in ABSENT else text


def plain_spelling(text: str) -> str | None:
    """How the boolean or finite number that a text spells is written plainly."""
    if text.lower() in ("true", "false"):
        return text.lower()
    number = parse_number(text)
    return decimal(number) if number is not None and math.isfinite(number) else None


def _double(cell: Any) -> float | None:
    try:
        # A short float stands for the decimal that it prints as.
        return float(str(cell) if type(cell).__name__ in ("float32", "float16") else cell)
    except (TypeError, ValueError, OverflowError):
        return None
