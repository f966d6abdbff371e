"""What the reader and the writer of a model file share."""

from collections.abc import Iterable

from treegen.prose import quoted

FORMAT_KEY = "treegen_model"
# The format that is written. All earlier ones are read too.
NEWEST_FORMAT = 3
LARGEST_WHOLE = 2**53
# What a tally adds where the label is a number.
SUMS = ("total", "absolute_error", "squared_error")


class FormatError(Exception):
    """What is wrong, and where in the file."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise FormatError(otherwise)


def require_distinct(names: Iterable[str], place: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise FormatError(f"{place} has {quoted(name)} twice")
        seen.add(name)


def shortest(number: float) -> float:
    """`75` for both 75 and 75.0, so that equal models are saved alike."""
    return int(number) if number % 1 == 0 and abs(number) < LARGEST_WHOLE else float(number)
