"""Typed records with a boolean label, and rules that test a column of every type."""

import random
from datetime import datetime, timedelta, timezone
from functools import cache

import treegen

PLANS = ("basic", "Plus", "pro max")


def is_leaving(record):
    if not record["autoPay"]:
        return record["tenure"] <= 12
    if record["internetService"] == "Plus":
        return record["spend"] > 60.5
    return record["opened"].weekday() == 6


def accounts(seed, count):
    rng, start = random.Random(seed), datetime(2024, 1, 1, tzinfo=timezone.utc)
    return [
        {
            "autoPay": rng.random() < 0.7,
            "tenure": rng.randrange(30),
            "internetService": rng.choice(PLANS),
            "spend": rng.randrange(400) / 4,
            "opened": start + timedelta(hours=rng.randrange(9000)),
        }
        for _ in range(count)
    ]


@cache
def account_model():
    return treegen.learn(
        [{**r, "leaves": is_leaving(r)} for r in accounts(0, 3000)], label="leaves"
    )
