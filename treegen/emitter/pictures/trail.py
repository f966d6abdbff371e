"""What is known of a record on its way down a tree."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from treegen.model.conditions import Condition, Word, within
from treegen.model.schema import Feature
from treegen.model.wording import describe, word_phrase
from treegen.prose import counted, listed, visible

T = TypeVar("T")

# Unbounded, the conditions of a staircase's rules would be quadratic in its length.
_MOST_CONDITIONS = 30
_MOST_LACKED = 20


class Trail:
    """It is changed and put back, since a copy for each level is quadratic."""

    def __init__(self, features: Mapping[str, Feature]) -> None:
        self._features = features
        self.region: dict[Hashable, Condition] = {}
        self._phrases: dict[Hashable, str] = {}
        self._lacked: dict[str, list[str]] = {}

    @contextmanager
    def taking(self, condition: Condition) -> Iterator[None]:
        if isinstance(condition, Word) and condition.lacks:
            lacked = self._lacked.setdefault(condition.feature, [])
            lacked.append(word_phrase(condition.word))
            yield
            lacked.pop()
            return
        known = within(self.region, condition)
        phrase = describe(known, self._features[known.feature])
        with _holding(self.region, known.key, known), _holding(self._phrases, known.key, phrase):
            yield

    def phrases(self) -> list[str]:
        """The conditions so far. Of very many, the last are those that set a rule apart."""
        last = [*islice(reversed(self._phrases.values()), _MOST_CONDITIONS)][::-1]
        earlier = len(self._phrases) - len(last)
        lacks = [
            f"{visible(name)} lacks {listed(words, _MOST_LACKED)}"
            for name, words in sorted(self._lacked.items())
            if words
        ]
        return [counted(earlier, "earlier condition")] * bool(earlier) + last + lacks


@contextmanager
def _holding(table: dict[Hashable, T], key: Hashable, value: T) -> Iterator[None]:
    before = table.get(key)
    table[key] = value
    yield
    if before is None:
        del table[key]
    else:
        table[key] = before
