"""The policy file and its proof, against brute force on small random models."""

import itertools
import re
from dataclasses import replace

import pytest
from support.every_task import TASKS, task_model
from support.features import feature_of
from support.places import ROOT
from support.random_models import leaf, model_of, route, split

import treegen
from treegen.model.policy import Policy
from treegen.model.policy.as_pin import as_pin
from treegen.model.policy.file import PolicyFile, Schema
from treegen.model.policy.monotone import ordered_pairs
from treegen.model.policy.proof import breaches
from treegen.model.storage.migration import DateColumn
from treegen.model.tree import Threshold

NUMBERS = [feature_of(name, "number") for name in ("age", "debt_percent", "income")]
DATE = feature_of("opened", "number", reading="date", sources=(DateColumn("opened"),))
CATEGORIES = [feature_of(name, "category", ("AT", "DE")) for name in ("product", "country")]
SCHEMA = Schema("y", ("approve", "decline"), [*NUMBERS, *CATEGORIES, DATE], ["sex"])
PIN = '[[rule]]\nname = "a"\nlabel = "decline"\n'
# One value between each two bounds that the random models have, and one on each.
GRID = [-4, -3, -1, -0.1, -0.05, 0, 0.5, 1, 2, 2.5, 3, 4, 5, 7, 8, 10, 11]


def parsed(text, schema=SCHEMA):
    return PolicyFile(text, "p.toml").policy(schema)


def test_the_documented_policy():
    text = re.search(r"```toml\n(.*?)```", (ROOT / "docs/policy.md").read_text(), re.DOTALL)[1]
    age, country = parsed(text).pins[0].conditions
    assert (age.holds(17.9), age.holds(18), country.holds("AT")) == (True, False, True)
    assert PolicyFile(text, "").needed_columns == (
        "product",
        "age",
        "debt_percent",
        "income",
        "country",
    )


def test_dates():
    policy = parsed(f'[cuts]\nopened = [2024-03-01]\n{PIN}when.opened = ">= 2024-03-12"')
    (since,) = policy.pins[0].conditions
    assert (since.holds(20240311), since.holds(20240312)) == (False, True)
    assert policy.cuts == {"opened": (20240229,)}


@pytest.mark.parametrize(
    "text, message",
    [
        ("never_tests = []", 'Did you mean "never_test"'),
        ('never_test = ["agee"]', 'never_test: there is no column "agee". Did you mean "age"'),
        (PIN + 'when.country = "DEU"', 'rule "a", when.country: .* Did you mean "DE"'),
        (PIN + 'when.age = "> 5, < 3"', "could never apply"),
        (f'never_test = ["age"]\n{PIN}when.age = 3', "never_test forbids"),
        ('[monotone]\ntoward = "declin"\nrising = ["age"]', 'Did you mean "decline"'),
        ('[monotone]\nrising = ["age"]\nfalling = ["age"]', "both rising and falling"),
        ("[cuts]\ncountry = [1]", "no order"),
        ('[cuts]\nnever_test = ["sex"]', "top of the file"),
        ("age = ", "not valid TOML"),
    ],
)
def test_a_bad_policy(text, message):
    with pytest.raises(treegen.OptionError, match=message):
        parsed(text)


@pytest.mark.parametrize("task", TASKS)
def test_the_monotone_proof_agrees_with_brute_force(task):
    verdicts = set()
    for seed in range(90):
        model, _ = task_model(seed, task, kinds=("number", "category"))
        column, *others = model.features
        if column.kind != "number" or len(others) > 1:
            continue
        toward = model.classes[1] if model.classes else None
        way = {"rising" if seed % 4 < 2 else "falling": (column.name,)}
        policy, pairs = replace(model.policy, toward=toward, **way), set()
        cells = [[*(f.values or GRID), "unseen" if f.values else "", ""] for f in others]
        for rest in itertools.product(*cells):
            record = dict(zip((f.name for f in others), rest))
            places = [route(model, record | {column.name: x})[-1] for x in GRID]
            places = [place for place in places if place[0] or not policy.pins]
            ordered = itertools.combinations(places if policy.rising else places[::-1], 2)
            pairs |= {(a, b) for a, b in ordered if a != b}
        assert set(ordered_pairs(model.trees, model.feature_named, policy)) == pairs
        leaves = [[model.trees[i][position] for i, position in pair] for pair in pairs]
        found = breaches(model, policy)
        assert bool(found) == any(model.task.stands_higher(*two, toward) for two in leaves)
        for record, rule in (example for breach in found for example in breach.examples):
            assert route(model, record)[-1] in rule.leaves
        verdicts.add(bool(found))
    assert verdicts == {True, False}


ZIGZAG = model_of(
    NUMBERS,
    split(
        Threshold("age", 20), leaf("a", 9), split(Threshold("age", 30), leaf("b", 2), leaf("a", 9))
    ),
)


@pytest.mark.parametrize(
    "text, records",
    [
        ('never_test = ["age"]', 2),
        ('test_first = ["income"]', 1),
        ("cuts.age = [20]", 1),
        ('monotone = { toward = "b", rising = "age" }', 2),
        ('[[rule]]\nname = "x"\nwhen.age = "< 25"\nlabel = "a"', 1),
    ],
)
def test_each_clause_is_proved(text, records):
    (breach,) = breaches(ZIGZAG, parsed(text, Schema.of(ZIGZAG)))
    assert len(breach.examples) == records
    assert not breaches(ZIGZAG, Policy(("income",), ("age",), {"age": (20, 30)}))


def test_lint_gives_policy_that_parses():
    findings = treegen.lint(ZIGZAG).findings
    assert [each.kind for each in findings] == ["zigzag", "few cases"]
    assert all(parsed(each.policy, Schema.of(ZIGZAG)) != Policy() for each in findings)


@pytest.mark.parametrize("task", TASKS)
def test_rules_as_pins_and_diffs(task):
    for seed in range(30):
        model, records = task_model(seed, task)
        treegen.lint(model)
        unpinned = [r for r in records if route(model, r)[-1][0] or not model.policy.pins]
        for rule in (rule for rule in model.rules.rules if not rule.pin):
            try:
                text = as_pin(model, rule.number)
            except treegen.OptionError:
                continue
            pins = parsed(text, Schema.of(model)).pins
            for record in unpinned if "Not the same" not in text else ():
                values = {f.name: f.read(record) for f in model.features}
                is_met = any(all(c.holds(values[c.feature]) for c in p.conditions) for p in pins)
                assert is_met == (route(model, record)[-1] in rule.leaves)
        other = replace(model, trees=model.trees[-1:], policy=Policy())
        difference = treegen.diff(
            other, model, [dict.fromkeys(model.feature_named, "") | r for r in records]
        )
        for record in records:
            was, now = (
                (m.predict(record), task == "ranking" and m.score(record)) for m in (other, model)
            )
            held = [change for change in difference.changes if change.holds(record)]
            assert [(c.old, c.new) for c in held] == [(was[0], now[0])] * (was != now)
            assert all(
                c.cause == "policy" for c in held if model.policy.pins and record not in unpinned
            )
        assert sum(c.records for c in difference.changes) == sum(
            c.holds(r) for c in difference.changes for r in records
        )
        assert str(difference)
