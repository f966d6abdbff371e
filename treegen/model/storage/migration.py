"""Models that an earlier release stored, as a file or a pickle, brought up to today's form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from treegen.model.expressions import (
    CYCLES,
    Category,
    Cell,
    Expression,
    Kind,
    Moment,
    Number,
    Part,
    Rank,
    Scale,
    Span,
    Tokens,
)
from treegen.model.model import Model
from treegen.model.schema import Feature
from treegen.model.storage.format import require
from treegen.model.values import dates, numbers
from treegen.prose import quoted

_SYMBOLS = {"currency code": numbers.CURRENCIES[:13], "currency": numbers.CURRENCIES[13:]}
_RENAMED = {
    **dict.fromkeys(["top band", "bottom band"], numbers.BAND),
    **{name: numbers.CURRENCY + " ".join(symbols) for name, symbols in _SYMBOLS.items()},
    "thousands lakh": "thousands comma",
}


@dataclass(frozen=True)
class DateColumn:
    name: str
    headers: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    notations: tuple[str, ...] = ()

    def moment(self) -> Moment:
        """Each format took any punctuation, and a month or a day could always have one digit."""
        formats = [name for name in self.notations if name not in dates.NOTATIONS]
        named = [n for n in ("month names", "year last") if n in self.notations]
        general = [
            n for n in dates.NOTATIONS if n in named or n not in ("month names", "year last")
        ]
        notations = dict.fromkeys([*general * bool(self.notations), "%Y %m %d", *formats])
        return Moment(Cell(self.name, "", self.headers, self.missing, True), tuple(notations))


@dataclass(frozen=True)
class FlatFeature:
    """A feature of formats 1 and 2, whose records could lack any key."""

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    variants: Mapping[str, str] = field(default_factory=dict)
    notations: tuple[str, ...] = ()
    tokens: tuple[str, ...] = ()
    reading: Scale = ""
    sources: tuple[DateColumn, ...] = ()

    def feature(self) -> Feature:
        count = {"": 0, "order": 0, "days": 2, "hours": 2}.get(self.reading, 1)
        require(len(self.sources) == count, f"{quoted(self.name)} has the wrong number of sources")
        feature = Feature(self.name, self._expression())
        is_alike = feature.kind == self.kind and self.values == CYCLES.get(
            self.reading, self.values
        )
        require(is_alike, f"{quoted(self.name)} does not fit its reading")
        return feature

    def _expression(self) -> Expression:
        cell = Cell(self.name, "", self.headers, self.missing, is_optional=True)
        category = Category(cell, self.values, self.variants)
        match self.reading:
            case "days" | "hours":
                return Span(self.sources[0].moment(), self.sources[1].moment(), self.reading)
            case "date" | "time" | "weekday" | "month":
                return Part(self.sources[0].moment(), self.reading)
            case "order":
                return Rank(category)
        if self.kind == "number":
            return Number(cell, self._notations())
        return category if self.kind == "category" else Tokens(cell, self.tokens)

    def _notations(self) -> tuple[str, ...]:
        """Each took a no-break space for a space, and a currency's sign took the spaces beside it."""
        names = {_RENAMED.get(name, name): None for name in self.notations}
        names |= dict.fromkeys([numbers.NO_BREAK] * bool(names))
        names |= dict.fromkeys(["spaced sign"] * bool(_SYMBOLS.keys() & self.notations))
        order = {name: place for place, name in enumerate(numbers.NOTATIONS)}
        # Units and currencies come right after bands.
        return tuple(sorted(names, key=lambda name: order.get(name, order[numbers.BAND] + 0.5)))


def feature_state(state: dict[str, Any]) -> dict[str, Any]:
    """The members of a pickled feature."""
    if "expression" in state:
        return state
    known = {each.name: state[each.name] for each in fields(FlatFeature) if each.name in state}
    return vars(FlatFeature(**known).feature())


def model_state(state: dict[str, Any]) -> dict[str, Any]:
    """The members of a model that was pickled as its fields."""
    return vars(
        from_format_2(Model(**{f.name: state[f.name] for f in fields(Model) if f.name in state}))
    )


def from_format_2(model: Model) -> Model:
    """It read a database's moments in UTC. Its fingerprint was of values, not of raw cells."""
    zone = "UTC" if model.recipe.database else ""
    return replace(
        model,
        features=tuple(feature.changed(Moment, zone=zone) for feature in model.features),
        recipe=replace(model.recipe, fingerprint=""),
    )
