"""What a picture writes on its boxes and branches, cut to fit."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, takewhile
from typing import NamedTuple

from treegen.model.conditions import Categories, Compound, Condition, Numbers, Word
from treegen.model.schema import Feature
from treegen.model.wording import describe, in_order, spelled_bounds
from treegen.prose import filled, listed, quoted, visible, width

MOST_COLUMNS = 40
_SIGNS = {"<=": "≤", ">=": "≥"}
_LINE_COLUMNS = 28
_MOST_VALUES = 8
_MOST_VALUES_ON_HOVER = 200


class Caption(NamedTuple):
    """The wording of a branch.

    lines  the values that take it
    also   whether missing and unseen values take it too, in words
    whole  the values in full, if the lines leave anything out
    """

    lines: tuple[str, ...] = ()
    also: str = ""
    whole: str = ""

    @property
    def all_lines(self) -> tuple[str, ...]:
        return (*self.lines, self.also) if self.also else self.lines


def question(test: Condition, features: Mapping[str, Feature]) -> str:
    """Joined conditions need more lines than a box has, so their branch holds them."""
    if isinstance(test, Compound):
        return "if"
    if isinstance(test, Word):
        return describe(test, None, features)
    return "the start of " * features[test.feature].is_banded + visible(test.feature)


def caption(part: Condition, arriving: Condition, features: Mapping[str, Feature]) -> Caption:
    """`part` is the branch's share of all values, and `arriving` what outer tests leave of it."""
    if isinstance(arriving, Compound):
        return _joined(arriving, features) if arriving.has else Caption(("otherwise",))
    if isinstance(arriving, Word):
        return Caption(("yes" if arriving.has else "no",))
    if isinstance(arriving, Categories):
        assert isinstance(part, Categories)
        return _among(arriving, features[arriving.feature], is_presence=not part.values)
    assert isinstance(part, Numbers)
    return _with_states(
        [_range(part, features[part.feature])] if arriving.has_numbers else [],
        missing=arriving.missing,
    )


def _joined(test: Compound, features: Mapping[str, Feature]) -> Caption:
    phrases = [
        ("and " if place else "or " if term is not test.terms[0] else "")
        + describe(condition, None, features)
        for term in test.terms
        for place, condition in enumerate(term)
    ]
    words = [phrase.split(" ") for phrase in phrases]
    shown = [list(map(clipped, each)) for each in words]
    lines = tuple(line for each in shown for line in filled(each, MOST_COLUMNS))
    return Caption(lines, whole="" if shown == words else " ".join(phrases))


def _range(part: Numbers, feature: Feature) -> str:
    limits = [f"{_SIGNS.get(sign, sign)} {bound}" for sign, bound in spelled_bounds(part, feature)]
    return " and ".join(limits) or "any value"


def _among(arriving: Categories, feature: Feature, is_presence: bool) -> Caption:
    if arriving.others and is_presence:
        return Caption(("any value",))
    values = filter(arriving.holds, feature.values) if arriving.others else arriving.values
    whole = [quoted(value) for value in in_order(values, feature)]
    if arriving.others and len(whole) > _MOST_VALUES:
        return _with_states(["any other value"], missing=arriving.missing)
    shown = [clipped(value) for value in whole[:_MOST_VALUES]]
    items = [f"{value}," for value in shown[:-1]] + shown[-1:]
    if len(whole) > len(shown):
        items.append(f"and {len(whole) - len(shown):,} more")
    lines = filled(items, _LINE_COLUMNS) if items else []
    worded = _with_states(
        lines, missing=arriving.missing, unseen=arriving.others and not feature.is_dated
    )
    return worded if shown == whole else worded._replace(whole=listed(whole, _MOST_VALUES_ON_HOVER))


def _with_states(lines: list[str], **states: bool) -> Caption:
    also = "/".join(state for state, arrives in states.items() if arrives)
    return Caption(tuple(lines), f"or {also}" if lines and also else also)


def clipped(text: str) -> str:
    """Long names often differ only at one end, so it is the middle that goes."""
    if len(text) <= 2 * MOST_COLUMNS and width(text) <= MOST_COLUMNS:
        return text
    return f"{_fitting(text[:MOST_COLUMNS])}…{_fitting(text[: -MOST_COLUMNS - 1 : -1])[::-1]}"


def _fitting(characters: Iterable[str]) -> str:
    starts = takewhile(lambda start: width(start) < MOST_COLUMNS // 2, accumulate(characters))
    return max(starts, key=len)
