"""A rule's conditions for a table, which has little room.

`explanations.py` gives them as emitted `explain` does: all of them, and just as they were tested.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import islice

from treegen.model.conditions import Condition, Word, assuming
from treegen.model.schema import Feature
from treegen.model.wording import describe, word_phrase
from treegen.prose import counted, listed, visible

# Unbounded, the conditions of a staircase's rules would be quadratic in its length.
_MOST_CONDITIONS = 30
_MOST_LACKED = 20


class Trail:
    """What is known of a record on its way down. Lacked words are kept apart from `region`."""

    def __init__(self, features: Mapping[str, Feature]) -> None:
        self.region: dict[Hashable, Condition] = {}
        self._describe = cache(lambda known: describe(known, features[known.feature]))
        self._lacked: dict[str, list[str]] = {}

    @contextmanager
    def taking(self, condition: Condition) -> Iterator[None]:
        if isinstance(condition, Word) and condition.lacks:
            lacked = self._lacked.setdefault(condition.feature, [])
            lacked.append(word_phrase(condition.word))
            yield
            lacked.pop()
        else:
            with assuming(self.region, condition):
                yield

    def phrases(self) -> list[str]:
        """The conditions so far. Of very many, the last are those that set a rule apart."""
        last = [*map(self._describe, islice(reversed(self.region.values()), _MOST_CONDITIONS))]
        earlier = len(self.region) - len(last)
        lacks = [
            f"{visible(name)} lacks {listed(words, _MOST_LACKED)}"
            for name, words in sorted(self._lacked.items())
            if words
        ]
        return [counted(earlier, "earlier condition")] * bool(earlier) + last[::-1] + lacks
