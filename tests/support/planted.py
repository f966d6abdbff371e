"""Made-up cases that follow a known rule."""

import random

from treegen.model.tree import Threshold


def loan_rule(case):
    if case["income"] <= 30:
        return "decline" if case["region"] in ("north", "west") else "refer"
    return "refer" if case["debt"] > 60 else "approve"


def loans(count, seed=0, rule=loan_rule, noise=0.0):
    """`age` and `channel` tell nothing. `noise` is the share of labels drawn at random."""
    draw, cases = random.Random(seed), []
    for _ in range(count):
        case = {
            "income": draw.randrange(100),
            "debt": draw.randrange(100),
            "age": draw.randrange(18, 80),
            "region": draw.choice(["north", "south", "east", "west"]),
            "channel": draw.choice(["web", "phone", "branch"]),
        }
        label = draw.choice(["approve", "decline", "refer"]) if draw.random() < noise else None
        cases.append(case | {"outcome": label or rule(case)})
    return cases


def accuracy(model, cases):
    return sum(model.predict(case) == case[model.label] for case in cases) / len(cases)


def features_in(model):
    return {feature.name for feature in model.tested_features}


def node_tests(model):
    return [node.test for tree in model.trees for node in tree if node.test]


def thresholds(model):
    return {(t.feature, t.value) for t in node_tests(model) if isinstance(t, Threshold)}
