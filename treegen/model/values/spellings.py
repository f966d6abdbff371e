"""How typed values and the keys of records are compared with what a file spelled."""

import math
import re
from collections.abc import Iterable, Sequence

from treegen.model.values.numbers import parse_number
from treegen.prose import decimal

# How None, NaN and the frame libraries' own missing values print.
ABSENT = ("None", "nan", "NaN", "<NA>", "NaT")
# The zeros that a typed number's fraction ends in, or a Decimal's 0E-18. The groups, joined, are the rest.
TRAILING_ZEROS = "^(-?[0-9]+)(?:[.]0*|([.][0-9]*[1-9])0*|(?<=^0)E-[0-9]+)$"


def spell(value: object) -> str:
    """`true` for True and `3` for 3.0. A 32-bit float is the decimal that it prints as."""
    if isinstance(value, str):
        return value
    text = str(value)
    return text.lower() if text in ("True", "False") else re.sub(TRAILING_ZEROS, r"\1\2", text)


def plain_number(text: str) -> str | None:
    """How the finite number that a text spells is written plainly."""
    number = parse_number(text)
    return decimal(number) if number is not None and math.isfinite(number) else None


def marker_numbers(markers: Iterable[str], notations: Sequence[str] = ()) -> frozenset[float]:
    numbers = (parse_number(marker, notations) for marker in markers)
    return frozenset(number for number in numbers if number is not None and math.isfinite(number))


def plain_key(key: object) -> str:
    """What a key shares with its column's name. A byte order mark leaves quotes on the first."""
    return "".join(str(key).split()).strip('\ufeff"').lower()
