"""Decision rules learned by treegen.

Hand edits are overwritten. To change a rule, pin it in a policy.

Predicts:  "Result", one of "Don't", "Play"
Data:      golf.csv, 14 cases, sha256 8d0510a2
Options:   --algorithm c45
Rules:     5, wrong on 0 training cases
Retrain:   treegen update golf_explained.tree.json

A missing or unseen value fails every comparison, so it takes the else branch.
A rule's counts date from its last material change; `treegen show` has today's.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from math import nan
from typing import Any, Literal, NamedTuple, TypedDict, get_args

Label = Literal["Don't", "Play"]


def find_rule(*, outlook: str, humidity: float, windy: str) -> Rule:
    if outlook == "overcast":
        return Rule(1, "Play")  # 4 cases
    elif outlook == "rain":
        if windy == "yes":
            return Rule(2, "Don't")  # 2 cases
        else:  # windy is "no"
            return Rule(3, "Play")  # 3 cases
    else:  # outlook is "sunny"
        if humidity <= 75:
            return Rule(4, "Play")  # 2 cases
        else:
            return Rule(5, "Don't")  # 3 cases


def classify(record: Mapping[str, Any]) -> Label:
    """The label for a mapping from column names to raw or typed values."""
    return read_rule(record).label


def decide(*, outlook: str, humidity: float, windy: str) -> Label:
    """The label for values that are already converted."""
    return find_rule(
        outlook=outlook,
        humidity=humidity,
        windy=windy,
    ).label


def read_rule(record: Mapping[str, Any]) -> Rule:
    return find_rule(
        outlook=read_category(record, "outlook"),
        humidity=read_number(record, "humidity"),
        windy=read_category(record, "windy"),
    )


class Rule(NamedTuple):
    number: int
    label: Label


def explain(record: Mapping[str, Any]) -> Explanation:
    """The rule that labels a record, the conditions that lead to it, and its evidence."""
    rule = read_rule(record)
    cases = CASES[rule.number]
    weights = cases
    # Smoothed by one more case, which is spread over all the labels.
    labels, total = get_args(Label), sum(weights.values()) + 1
    shares = {name: (weights.get(name, 0) + 1 / len(labels)) / total for name in labels}
    return {
        "rule": rule.number,
        "label": rule.label,
        "conditions": list(CONDITIONS[rule.number]),
        "cases": sum(cases.values()),
        "errors": sum(cases.values()) - cases.get(rule.label, 0),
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


# By each rule's number: the conditions that lead to it, and its training cases.
CONDITIONS: dict[int, list[str]] = {
    1: ['outlook is "overcast"'],
    2: ['outlook is "rain"', 'windy is "yes"'],
    3: ['outlook is "rain"', 'windy is not "yes"'],
    4: ['outlook is not "overcast" or "rain"', "humidity <= 75"],
    5: ['outlook is not "overcast" or "rain"', "humidity > 75 or missing"],
}
CASES: dict[int, dict[Label, int]] = {
    1: {"Play": 4},
    2: {"Don't": 2},
    3: {"Play": 3},
    4: {"Play": 2},
    5: {"Don't": 3},
}


# Other spellings of the values that the rules name.
VARIANTS = {
    "windy": {"TRUE": "yes", "True": "yes", "true": "yes"},
}
# How the training data spelled what a caller may pass as a number or a boolean.
TYPED = {
    "windy": {"1": "yes", "true": "yes"},
}
# What any program may write for no number.
NO_NUMBER = (
    "? na n/a n.a. null nan <na> \\n none nil missing #n/a #na "
    "#div/0! #value! #ref! #num! #name? #null! . - -- --- \u2013 \u2014 "
)


def look_up(record: Mapping[str, Any], name: str) -> Any:
    """The value under a column's name, in any letter case and spacing."""
    if name in record:
        return record[name]
    wanted = plain_key(name)
    for key in record:
        if plain_key(key) == wanted:
            return record[key]
    return None


@lru_cache(maxsize=4096)
def plain_key(key: object) -> str:
    return "".join(str(key).split()).strip('\ufeff"').lower()


def read_text(record: Mapping[str, Any], name: str) -> str:
    """The value as trimmed text, which is empty if the value is missing."""
    value = look_up(record, name)
    if isinstance(value, str):
        return value.strip(" \t\n\v\f\r")
    return "" if str(value) in {"None", "nan", "NaN", "<NA>", "NaT"} else str(value)


def read_category(record: Mapping[str, Any], name: str) -> str:
    """The value as the rules spell it."""
    text = read_text(record, name)
    if isinstance(look_up(record, name), str):
        return VARIANTS.get(name, {}).get(text, text)
    text = re.sub(
        r"^(-?[0-9]+)(?:[.]0*|([.][0-9]*[1-9])0*|(?<=^0)E-[0-9]+)$", r"\1\2", text
    )
    text = {"True": "true", "False": "false"}.get(text, text)
    return TYPED.get(name, {}).get(text, text)


def read_number(record: Mapping[str, Any], name: str) -> float:
    """The value as a float, which is NaN if the value is missing."""
    value: Any = look_up(record, name)
    if type(value).__name__ in {"float32", "float16"}:
        value = str(value)  # It stands for the decimal that it prints as.
    try:
        # float() would also take "1_0" and the digits of other scripts.
        if not isinstance(value, str) or (value.isascii() and "_" not in value):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    text = read_text(record, name)
    if text and text.lower() not in NO_NUMBER.split():
        raise ValueError(f"{name!r} must be a number, not {text!r}")
    return nan
