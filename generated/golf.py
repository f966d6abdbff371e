"""Decision rules learned by treegen.

Hand edits are overwritten. To change a rule, pin it in a policy.

Predicts:  "Result", one of "Don't", "Play"
Data:      golf.csv, 14 cases, sha256 8d0510a2
Options:   --algorithm c45
Rules:     5, wrong on 0 training cases
Retrain:   treegen update golf.tree.json

A missing or unseen value fails every comparison, so it takes the else branch.
A rule's counts date from its last material change; `treegen show` has today's.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from math import nan
from typing import Any, Literal

Label = Literal["Don't", "Play"]


def decide(*, outlook: str, humidity: float, windy: str) -> Label:
    if outlook == "overcast":
        return "Play"  # 4 cases
    elif outlook == "rain":
        if windy == "yes":
            return "Don't"  # 2 cases
        else:  # windy is "no"
            return "Play"  # 3 cases
    else:  # outlook is "sunny"
        if humidity <= 75:
            return "Play"  # 2 cases
        else:
            return "Don't"  # 3 cases


def classify(record: Mapping[str, Any]) -> Label:
    """The label for a mapping from column names to raw or typed values."""
    return decide(
        outlook=read_category(record, "outlook"),
        humidity=read_number(record, "humidity"),
        windy=read_category(record, "windy"),
    )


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
