"""Identifiers for users' names, legal in every target."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count

LONGEST_SLUG = 48
_IN_NAMES = ("Ll", "Lm", "Lo", "Mn", "Mc", "Nd")
# Without these, `<=50K` and `>50K` would be one name.
_SIGNS = {"<=": "LE", ">=": "GE", "<": "LT", ">": "GT", "+": "PLUS", "-": "MINUS"}
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_SIGN = re.compile(r"[<>]=?|[+]|^-|-$")


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def slug(text: str, otherwise: str) -> str:
    """ASCII letters, digits and single underscores, starting with a letter."""
    words = re.findall("[A-Za-z0-9]+", unaccented(text).replace("'", ""))
    joined = "_".join(words)[:LONGEST_SLUG].rstrip("_")
    return joined if joined[:1].isalpha() else f"{otherwise}_{joined}".rstrip("_")


def value_slug(text: str) -> str:
    """The same for a label or a category's value, but that it may start with a digit."""
    return slug("x " + _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", text), "")[2:] or "value"


def snake_case(name: str) -> str:
    return _HUMP.sub("_", name).lower()


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def camel_case(name: str) -> str:
    return name[:1] + pascal_case(name)[1:]


def dotted(name: str | None, keywords: Iterable[str]) -> str:
    """A package or a namespace, such as `com.example.rules`."""
    parts = name.split(".") if name else []
    return ".".join(Names(keywords).claim(slug(part, "rules")) for part in parts)


def _in_own_script(text: str) -> str:
    """The name in its own letters, or nothing if those are Latin.

    They are judged by Unicode 3.2, which every interpreter knows.
    """
    old = unicodedata.ucd_3_2_0
    folded = unicodedata.normalize("NFKC", text).lower()
    kept = (c if old.category(c) in _IN_NAMES and f"a{c}".isidentifier() else " " for c in folded)
    name = "_".join("".join(kept).split())[:LONGEST_SLUG].rstrip("_")
    if not any(c.isalpha() and not old.name(c, "").startswith("LATIN") for c in name):
        return ""
    return name if name.isidentifier() else f"column_{name}"


class Names:
    """Hands out names that differ, ignoring case, from each other and from reserved words."""

    def __init__(self, reserved: Iterable[str], case: Callable[[str], str] = str) -> None:
        self._case = case
        self._reserved = {word.lower() for word in reserved}
        self._taken: set[str] = set()
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(2))

    def claim(self, *wishes: str) -> str:
        """The first wish that is free, or else the last with a number."""
        numbered = (f"{wishes[-1]}_{number}" for number in self._numbers[wishes[-1]])
        for wish in map(self._case, chain(wishes, numbered)):
            name = f"{wish}_" if wish.lower() in self._reserved else wish
            if name.lower() not in self._taken:
                break
        self._taken.add(name.lower())
        return name

    def claim_all(
        self, texts: Iterable[str], otherwise: str, has_any_script: bool = False
    ) -> dict[str, str]:
        """A name for each text, whatever their order. One that needs no change wins.

        It is in lower case, unless capitals part the words of an identifier: `internetService`.
        """
        wishes = {
            text: (text if _HUMP.search(text) and slug(text, "") == text else "")
            or (has_any_script and _in_own_script(text))
            or slug(text.casefold(), otherwise).lower()
            for text in texts
        }
        in_turn = sorted(wishes, key=lambda text: (text != wishes[text], text))
        return {text: self.claim(wishes[text]) for text in in_turn}
