"""Each tested feature as a double, a date, a time or text. It carries only what its tests need."""

import math
from collections.abc import Mapping, Sequence
from typing import cast

from treegen.emitter.sql import sqlite_text
from treegen.emitter.sql.column import Column
from treegen.emitter.sql.dates import Share, of_dates
from treegen.emitter.sql.dialect import Dialect
from treegen.emitter.sql.lines import ROOM, Lines, case, fill, when, wrapped
from treegen.emitter.sql.words import spaced_words
from treegen.model.conditions import Categories, Numbers, Simple, Word
from treegen.model.schema import Feature, plain_spelling
from treegen.model.values.numbers import Rewrite, rewrite
from treegen.prose import filled

_NANS = ("nan", "NaN")
# A longer whole number may share its double with another, so it is compared as text.
_EXACT_DIGITS = 15


def reading(
    feature: Feature,
    tests: Sequence[Simple],
    dialect: Dialect,
    strict: bool = False,
    is_bare: bool = False,
    share: Share = lambda name, lines: lines,
) -> Lines:
    """The lines of an expression on the table `t`, or with `is_bare` on unqualified columns."""
    if feature.sources:
        return of_dates(feature, dialect, is_bare, share)
    column = Column(feature.name, dialect, is_bare)
    if feature.kind == "text":
        return spaced_words(column, feature, {t.word for t in tests if isinstance(t, Word)})
    if feature.kind == "number" and not feature.reading:
        return _number(column, feature, cast(Sequence[Numbers], tests))
    return _category(column, feature, [t for t in tests if isinstance(t, Categories)], strict)


def _typed_number(column: Column) -> str:
    dialect = column.dialect
    return column.into(dialect.typed_number or f"CAST({dialect.as_text} AS {dialect.double_type})")


def _number(column: Column, feature: Feature, tests: Sequence[Numbers]) -> Lines:
    dialect = column.dialect
    # A bare expression repeats this at each test, so it does without.
    whens = [] if column.is_bare else [[column.into(each)] for each in dialect.shortcuts]
    if not (dialect.regex or feature.notations):
        is_number = column.into("%(column)s = CAST(%(column)s AS NUMERIC)")
        whens.append(when(is_number, _typed_number(column)))
    elif dialect.typed_number or feature.notations:
        whens.append(when(column.into(dialect.is_number), _typed_number(column)))
    if whens or feature.missing or dialect.try_number:
        markers = [*feature.missing, *(() if dialect.not_nan else _NANS)]
        lines = case(*whens, when(column.is_present(markers), _parsed(column, feature)))
    else:
        lines = [column.into(f"CAST(NULLIF({dialect.as_text}, '') AS {dialect.double_type})")]
    # NaN fails an upper bound as it is.
    are_upper_bounds = tests and all(t.at_most < math.inf and not t.missing for t in tests)
    if dialect.not_nan and not are_upper_bounds:
        lines = fill(dialect.not_nan, lines)
    for marker in sorted(feature.missing_numbers):
        lines = fill("NULLIF({}, {})", lines, dialect.double(marker))
    return lines


def _parsed(column: Column, feature: Feature) -> Lines:
    dialect = column.dialect
    if not dialect.regex:
        return sqlite_text.number(
            column.text, feature.notations, column.failure("must be a number")
        )
    rewrites = list(map(rewrite, feature.notations))
    rewrites += [Rewrite("inf$", "1e308")] * (feature.is_banded and not dialect.is_ieee)
    plain = dialect.rewritten(column.text, *rewrites)
    return column.cast(plain, dialect.double_type, dialect.try_number, "a number")


def _category(column: Column, feature: Feature, tests: Sequence[Categories], strict: bool) -> Lines:
    """The value, or its place in an order. Values that no test tells apart may stay as spelled."""
    dialect, is_closed = column.dialect, strict or bool(feature.reading)
    named = set(feature.values) if is_closed else {v for test in tests for v in test.values}
    # Most tests treat an unseen value as a missing one.
    if strict or any(test.missing != test.others for test in tests):
        named.add("")

    def mapped(subject: Lines, values: Mapping[str, str], otherwise: Lines) -> Lines:
        def result(value: str) -> str:
            is_text = value and not feature.reading
            return dialect.string(value) if is_text else str(feature.codes.get(value, "NULL"))

        if not values:
            return otherwise
        whens = filled([f"WHEN {key} THEN {result(v)}" for key, v in values.items()], ROOM - 8)
        return case(whens, fill("ELSE {}", otherwise) if otherwise else [], subject=subject)

    own = {value: value for value in feature.values}
    casts = {text: v for v in own if (text := dialect.cast_spelling(v)) not in own}
    spellings = {**casts, **feature.spellings, **dict.fromkeys(["", *feature.missing], "")}
    unseen = [] if feature.reading else [column.text]
    if strict:
        type = dialect.integer_type if feature.reading else None
        failure = column.failure("has a value that training never saw", type)
        unseen = case(when(column.into("%(column)s IS NOT NULL"), failure))
        if not feature.reading:
            # Only the column's text gives the result a collation that tells case apart.
            unseen.insert(-1, f"  ELSE {column.text}")
    texts = own | spellings if is_closed else spellings
    of_texts = {dialect.string(text): v for text, v in texts.items() if named & {text, v}}
    lines = mapped([column.text], of_texts, unseen)

    numbers, booleans = _typed_values(feature, own | spellings, named)
    if booleans and dialect.is_boolean:
        subject = _if(column.into(dialect.is_boolean), column.into(dialect.as_text))
        lines = mapped(subject, {f"'{word}'": value for word, value in booleans.items()}, lines)
    elif booleans:
        numbers = {float(word == "true"): value for word, value in booleans.items()} | numbers
    is_number = column.into(dialect.is_number)
    if numbers and "" in named and dialect.not_nan:
        lines = mapped(
            _if(is_number, f"lower({column.into(dialect.as_text)})"), {"'nan'": ""}, lines
        )
    of_numbers = {dialect.double(number): numbers[number] for number in sorted(numbers)}
    return mapped(_if(is_number, _typed_number(column)), of_numbers, lines)


def _if(test: str, then: str) -> Lines:
    return wrapped([f"(CASE WHEN {test}", f"THEN {then} END)"])


def _typed_values(
    feature: Feature, values: Mapping[str, str], named: set[str]
) -> tuple[dict[float, str], dict[str, str]]:
    """The values of the numbers, and of the booleans, whose text would not find them."""
    numbers, booleans = {}, {}
    for spelling, value in {**values, **feature.typed_values}.items():
        plain = plain_spelling(spelling)
        if plain is None or (spelling.isdigit() and len(spelling) > _EXACT_DIGITS):
            continue
        typed = feature.typed_values.get(plain, plain)
        if named.isdisjoint({spelling, value, typed}):
            continue
        if plain not in ("true", "false"):
            numbers[float(plain)] = typed
        elif typed != values.get(plain, plain):
            booleans[plain] = typed
    return numbers, booleans
