"""Dates, times of day and spans, read from a column's text as `values/dates.py` reads it."""

import re
from collections.abc import Callable

from treegen.emitter.sql import sqlite_text
from treegen.emitter.sql.column import Column
from treegen.emitter.sql.dialect import Dialect
from treegen.emitter.sql.lines import Lines, case, fill, indented, when
from treegen.model.schema import SPANS, DateColumn, Feature
from treegen.model.values import dates
from treegen.model.values.numbers import Rewrite

# Takes a name and an expression that several readings use, and gives what stands for it.
Share = Callable[[str, Lines], Lines]

_DAY = "[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
_CLOCK = "([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?"
_MOMENT = f"^{_DAY}$|^({_DAY}[at ,_]+)?{_CLOCK}($|[^0-9:])"
# The hour, the minute and the second, each of which is 0 where the text has none.
_PARTS = ("^(?:[^:]*[^0-9:])?([0-9]+):.*$", "^[^:]*:([0-9]{2}).*$", "^[^:]*:[0-9]{2}:([0-9]{2}).*$")
_HALF = "(^|[ t,_])(%s):[0-9:.,]+ ?%s[.]?m($|[^a-y])"


def of_dates(feature: Feature, dialect: Dialect, is_bare: bool, share: Share) -> Lines:
    calendar = dialect.calendar
    end, start = (
        _Moment(source, Column(source.name, dialect, is_bare), share)
        for source in (feature.sources[-1], feature.sources[0])
    )
    if feature.reading == "time":
        return start.clock(calendar["time"])
    if feature.reading not in SPANS:
        return fill(calendar.get(feature.reading, "{}"), start.date())
    days = fill(calendar["days"], end.date(), start.date())
    if feature.reading == "days":
        return days
    seconds = (each.clock("3600 * {} + 60 * {} + {}") for each in (end, start))
    return fill(
        f"(86400 * CAST({{}} AS {dialect.double_type}) + {{}} - {{}}) / 3600", days, *seconds
    )


def _moment_text(column: Column, zone: str) -> str:
    """A moment of a zoned type is shown on the clock that the rules were learned on."""
    dialect, shift = column.dialect, ""
    if not (zone and dialect.in_zone):
        return column.into(dialect.moment_text or dialect.text)
    # The engines disagree on the sign of a zone such as +05:30.
    if offset := re.fullmatch("([+-])([0-9]{2}):?([0-9]{2})", zone):
        zone, shift = (
            "UTC",
            f" {offset[1]} INTERVAL '{60 * int(offset[2]) + int(offset[3])}' MINUTE",
        )
    return column.into(dialect.in_zone, zone=dialect.string(zone), shift=shift)


class _Moment:
    def __init__(self, source: DateColumn, column: Column, share: Share) -> None:
        self._source, self._column, self._dialect = source, column, column.dialect
        self._share = share
        text = _moment_text(column, source.zone)
        self._is_present, self._lowered = column.is_present(source.missing, text), f"lower({text})"

    def _if_present(self, lines: Lines) -> Lines:
        return case(when(self._is_present, lines))

    def _text(self) -> Lines:
        """With any date as YYYY-M-D."""
        rewrites = [each for name in self._source.notations for each in dates.rewrites(name)]
        rewritten = self._dialect.rewritten(self._lowered, *rewrites)
        return self._share(self._source.name, self._if_present(rewritten))

    def date(self) -> Lines:
        dialect, column = self._dialect, self._column
        if not dialect.regex:
            failure = column.failure("must be a date")
            date = sqlite_text.date(self._lowered, self._source.notations, failure)
            return self._share(self._source.name, self._if_present(date))
        text = self._text()
        day = dialect.rewritten(text, Rewrite("[t ,_].*", ""))
        date = column.cast(day, "DATE", dialect.try_date, "a date")
        # Left to itself, a cast would guess at other spellings.
        return case(
            when(dialect.holds(text, f"^{_DAY}($|[t ,_])"), date),
            when(fill("{} IS NOT NULL", text), column.failure("must be a date", "DATE")),
        )

    def clock(self, answer: str) -> Lines:
        """`answer` takes the hour, the minute and the second."""
        dialect, column = self._dialect, self._column
        if not dialect.regex:
            failure = column.failure("must be a time")
            clock = sqlite_text.clock(self._lowered, answer.format("h", "m", "s"), failure)
            return self._if_present(clock)
        text, integer = self._text(), dialect.integer_type
        hour, minute, second = (
            fill(f"CAST({{}} AS {integer})", dialect.rewritten(text, Rewrite(f"{p}|^.+$", r"0\1")))
            for p in _PARTS
        )
        half_day = case(
            when(
                fill("NOT ({})", dialect.holds(text, _MOMENT)),
                column.failure("must be a time", integer),
            ),
            when(dialect.holds(text, _HALF % ("0?[0-9]|1[01]", "p")), "12"),
            when(dialect.holds(text, _HALF % ("1[2-9]|2[0-3]", "a")), "-12"),
            ["ELSE 0"],
        )
        parts = (
            ["", *indented(part)] for part in (fill("({} + {})", hour, half_day), minute, second)
        )
        clock = [line.rstrip() for line in fill(answer, *parts)]
        return case(when(fill("{} IS NOT NULL", text), clock))
