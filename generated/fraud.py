"""Decision rules learned by treegen.

Hand edits are overwritten. To change a rule, pin it in a policy.

Predicts:  "fraud", one of "no", "yes"; a score is the chance of "yes"
Data:      2025.csv, 3,000 cases, sha256 906bc4cc
Options:   --positive yes --max-flagged 0.15
Rules:     7, flagging 436 training cases, with 102 of the 155 "yes"
Held out:  flagging 148 of 1,000 test cases in 2026.csv, with 35 of the 55 "yes"
Retrain:   treegen update fraud.tree.json

A missing or unseen value fails every comparison, so it takes the else branch.
A rule's counts date from its last material change; `treegen show` has today's.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from math import nan
from typing import Any, Literal, NamedTuple

Label = Literal["no", "yes"]


def find_rule(
    *,
    age: float,
    amount: float,
    channel: str,
    days_from_insured_to_filed: float,
    police_report: str,
) -> Rule:
    if days_from_insured_to_filed <= 61:
        if amount > 1980:
            return Rule(1, "yes", score=0.52)  # 104 cases, 55 "yes"
        else:
            return Rule(2, "yes", score=0.1)  # 222 cases, 22 "yes"
    elif amount > 3010:
        if police_report == "yes":
            return Rule(3, "no", score=0.011)  # 109 cases, 1 "yes"
        elif channel == "web":
            return Rule(4, "yes", score=0.22)  # 110 cases, 25 "yes"
        else:  # channel is "agent" or "phone"
            return Rule(5, "no", score=0.06)  # 182 cases, 10 "yes"
    elif age <= 24:
        return Rule(6, "no", score=0.08)  # 233 cases, 20 "yes"
    else:
        return Rule(7, "no", score=0.011)  # 2,040 cases, 22 "yes"


def classify(record: Mapping[str, Any]) -> Label:
    """The label for a mapping from column names to raw or typed values."""
    return read_rule(record).label


def score(record: Mapping[str, Any]) -> float:
    """The record's chance of the positive class, which the header names."""
    return read_rule(record).score


def decide(
    *,
    age: float,
    amount: float,
    channel: str,
    days_from_insured_to_filed: float,
    police_report: str,
) -> Label:
    """The label for values that are already converted."""
    return find_rule(
        age=age,
        amount=amount,
        channel=channel,
        days_from_insured_to_filed=days_from_insured_to_filed,
        police_report=police_report,
    ).label


def read_rule(record: Mapping[str, Any]) -> Rule:
    return find_rule(
        age=read_number(record, "age"),
        amount=read_number(record, "amount"),
        channel=read_category(record, "channel"),
        days_from_insured_to_filed=read_days(record, "insured", "filed"),
        police_report=read_category(record, "police_report"),
    )


class Rule(NamedTuple):
    number: int
    label: Label
    score: float


# Other spellings of the values that the rules name.
VARIANTS = {
    "police_report": {"TRUE": "yes", "True": "yes", "true": "yes"},
}
# How the training data spelled what a caller may pass as a number or a boolean.
TYPED = {
    "police_report": {"1": "yes", "true": "yes"},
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


# The year, month, day, hour, minute, second, and a or p. A time zone is passed over.
MOMENT = re.compile(
    r"^(?:([0-9]{4})-([0-9]{1,2})-([0-9]{1,2}))?"
    r"(?:(?:^|[t ,_]+| at )([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)?"
    r"(?: ?([ap])[.]?m[.]?)?(?: ?z| [a-z]{3,5})?(?: ?[+-][0-9:]{2,5})?)?$"
)


def read_moment(record: Mapping[str, Any], name: str, what: str) -> datetime | None:
    """The date or time as its own text shows it, or None if it is missing."""
    text = read_text(record, name)
    if not text:
        return None
    plain = text.lower()
    found = MOMENT.fullmatch(plain)
    if found and (found[1] or what == "time"):
        day = [int(part or 1) for part in found.groups()[:3]]
        hour, minute, second = (int(part or 0) for part in found.groups()[3:6])
        if found[7]:
            hour = hour % 12 + 12 * (found[7] == "p")
        with suppress(ValueError):
            return datetime(day[0], day[1], day[2], hour, minute, second, 0, UTC)
    raise ValueError(f"{name!r} must be a {what}, not {text!r}")


# Every moment is put in one zone, so that the machine's own has no say.
UTC = timezone(timedelta())


def read_days(record: Mapping[str, Any], start: str, end: str) -> float:
    first, last = read_moment(record, start, "date"), read_moment(record, end, "date")
    return last.toordinal() - first.toordinal() if first and last else nan
