"""Decision rules learned by treegen.

To change them, rebuild this file: hand edits are overwritten.

Predicts:  "Result", one of "Don't", "Play"
Data:      golf.csv, 14 cases, sha256 8d0510a2
Rules:     5, wrong on 0 training cases
Rebuild:   treegen update golf_explained.tree.json

A missing or unseen value fails every comparison, so it takes the else branch.
A rule's counts date from its last material change; `treegen show` has today's.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import isnan, nan
from typing import Any, Literal, NamedTuple, TypedDict, get_args

Label = Literal["Don't", "Play"]


def find_rule(outlook: Watched, humidity: Watched, windy: Watched) -> Rule:
    if outlook.is_in("overcast"):
        return Rule(1, "Play", {"Play": 4})  # 4 cases
    elif outlook.is_in("rain"):
        if windy.is_in("yes"):
            return Rule(2, "Don't", {"Don't": 2})  # 2 cases
        else:  # windy is "no"
            return Rule(3, "Play", {"Play": 3})  # 3 cases
    else:  # outlook is "sunny"
        if humidity <= 75:
            return Rule(4, "Play", {"Play": 2})  # 2 cases
        else:
            return Rule(5, "Don't", {"Don't": 3})  # 3 cases


def classify(record: Mapping[str, Any]) -> Label:
    """The label for a mapping from column names to raw or typed values."""
    return explain(record)["label"]


def decide(*, outlook: str, humidity: float, windy: str) -> Label:
    """The label for values that are already converted."""
    return find_rule(
        Watched("outlook", outlook, {}),
        Watched("humidity", humidity, {}),
        Watched("windy", windy, {}),
    ).label


def explain(record: Mapping[str, Any]) -> Explanation:
    """The rule that labels a record, the conditions that lead to it, and its evidence."""
    found: dict[object, str] = {}
    rule = find_rule(
        Watched("outlook", read_text(record, "outlook"), found),
        Watched("humidity", read_number(record, "humidity"), found),
        Watched("windy", read_text(record, "windy"), found),
    )
    cases = sum(rule.cases.values())
    weights = rule.cases if rule.weights is None else rule.weights
    # Smoothed by one more case, which is spread over all the labels.
    labels, total = get_args(Label), sum(weights.values()) + 1
    shares = {name: (weights.get(name, 0) + 1 / len(labels)) / total for name in labels}
    return {
        "rule": rule.number,
        "label": rule.label,
        "conditions": list(found.values()),
        "cases": cases,
        "errors": cases - rule.cases.get(rule.label, 0),
        "probabilities": shares,
    }


def probabilities(record: Mapping[str, Any]) -> dict[Label, float]:
    """Each label's smoothed share of the training cases under the record's rule."""
    return explain(record)["probabilities"]


class Explanation(TypedDict):
    rule: int
    label: Label
    conditions: list[str]
    cases: int
    errors: int
    probabilities: dict[Label, float]


class Rule(NamedTuple):
    """A rule, with its training cases by label, and their weights where those differ."""

    number: int
    label: Label
    cases: Mapping[Label, int]
    weights: Mapping[Label, float] | None = None


class Watched:
    """A value that writes down what the rules find out about it."""

    def __init__(self, name: str, value: Any, found: dict[object, str]) -> None:
        self.name, self.value, self.found = name, value, found
        self.forget()

    def forget(self) -> None:
        self.present = False
        self.low = self.high = ""
        self.among: set[str] = set()
        self.excluded: set[str] = set()

    def __le__(self, limit: float) -> bool:
        if holds := self.value <= limit:
            self.high = str(limit)
        else:
            self.low = str(limit)
        return self.note_range(holds)

    def __gt__(self, limit: float) -> bool:
        if holds := self.value > limit:
            self.low = str(limit)
        else:
            self.high = str(limit)
        return self.note_range(holds)

    def has_number(self) -> bool:
        return self.note_missing() if isnan(self.value) else self.note_range(True)

    def note_range(self, holds: bool) -> bool:
        self.present |= holds
        text = f"{self.name} > {self.low}" if self.low else f"{self.name} is present"
        if self.high:
            text = f"{self.low and self.low + ' < '}{self.name} <= {self.high}"
        self.found[self.name] = text if self.present else f"{text} or missing"
        return holds

    def is_in(self, *values: str) -> bool:
        if holds := self.value in values:
            self.among = set(values)
        else:
            self.excluded.update(values)
        return self.note_values(holds)

    def has_category(self) -> bool:
        self.present = True
        return self.note_values(True) if self.value else self.note_missing()

    def note_values(self, holds: bool) -> bool:
        values = sorted(self.among - self.excluded or self.excluded)
        shown = [f'"{value}"' for value in values]
        if len(shown) > 3:
            more = f" and {len(shown) - 6:,} more" if shown[6:] else ""
            shown = [f"one of {', '.join(shown[:6])}{more}"]
        text = " or ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
        if not self.among:
            text = f"{'present and ' * self.present}not {text}" if text else "present"
        self.found[self.name] = f"{self.name} is {text}"
        return holds

    def note_missing(self) -> bool:
        self.found[self.name] = f"{self.name} is missing"
        return False


def read_text(record: Mapping[str, Any], name: str) -> str:
    """The value as trimmed text, which is empty if the value is missing."""
    value = record.get(name)
    if isinstance(value, str):
        return value.strip(" \t\n\v\f\r")
    return "" if str(value) in {"None", "nan", "NaN", "<NA>", "NaT"} else str(value)


def read_number(record: Mapping[str, Any], name: str) -> float:
    """The value as a float, which is NaN if the value is missing."""
    value: Any = record.get(name)
    try:
        # float() would also take "1_0" and the digits of other scripts.
        if not isinstance(value, str) or (value.isascii() and "_" not in value):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    if text := read_text(record, name):
        raise ValueError(f"{name!r} must be a number, not {text!r}")
    return nan
