"""Decision rules learned by treegen.

Hand edits are overwritten. To change a rule, pin it in a policy.

Predicts:  "rent", a number
Data:      rents.csv, 400 cases, sha256 5cef8beb
Rules:     11, typically off by 130 on the training cases
Retrain:   treegen update rents.tree.json

A missing or unseen value fails every comparison, so it takes the else branch.
A rule's counts date from its last material change; `treegen show` has today's.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from math import nan
from typing import Any


def decide(*, area: float, district: str) -> float:
    if area > 82:
        if district == "suburb":
            if area <= 100:
                return 1120.0  # 24 cases, typically off by 100
            else:
                return 1370.0  # 40 cases, typically off by 110
        elif area <= 103:
            return 1700.0  # 56 cases, typically off by 180
        elif district == "centre":
            return 2100.0  # 32 cases, typically off by 220
        elif area <= 114:
            return 1790.0  # 16 cases, typically off by 160
        else:
            return 2050.0  # 17 cases, typically off by 210
    elif district == "suburb":
        if area <= 49:
            return 640.0  # 33 cases, typically off by 72
        else:
            return 940.0  # 40 cases, typically off by 120
    elif area <= 49:
        if area > 36:
            return 1070.0  # 35 cases, typically off by 89
        else:
            return 830.0  # 39 cases, typically off by 84
    else:  # area > 49
        return 1310.0  # 68 cases, typically off by 140


def predict(record: Mapping[str, Any]) -> float:
    """The number for a mapping from column names to raw or typed values."""
    return decide(
        area=read_number(record, "area"),
        district=read_text(record, "district"),
    )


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
