"""The errors that treegen raises, and the wording that they share."""

import difflib
from collections.abc import Iterable

from treegen.passwords import without_passwords
from treegen.prose import quoted


class TreegenError(Exception):
    """Bad input or usage. The message names the cause and the way out."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_passwords(message))


class DataError(TreegenError, ValueError):
    """Cases or records that cannot be read as they are."""


class OptionError(TreegenError, ValueError):
    """An option with a value that cannot be used."""


class ModelError(TreegenError):
    """A saved model that cannot be opened."""


class EmitError(TreegenError):
    """A model that a target cannot express, or emitted code that failed its check."""


class OutputError(TreegenError):
    """A file that cannot, or may not, be written."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known name, if one is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[nearest[0]])}?" if nearest else ""
