"""Learning under a policy. The checks here go by predictions, and not by the proof."""

import itertools
import logging
import random

import pytest

import treegen
from treegen.model.tree import Threshold

TASKS = {
    "classes": {},
    "c45": {"algorithm": "c45"},
    "ranking": {"positive": "bad", "miss_cost": 3},
    "abstaining": {"abstain_below": 0.75},
    "numbers": {"label": "loss"},
}
PIN = '[[rule]]\nname = "minor"\nreason = "Too young"\nwhen.age = "< 22"\nlabel = "%s"\n'


def rows(seed=0, count=400):
    rng = random.Random(seed)
    for number in range(count):
        age, debt, sex = rng.randrange(18, 70), rng.randrange(100), rng.choice("mf")
        product = rng.choice(["car", "home", "card"])
        risk = 0.1 + 0.7 * (debt // 20 in (1, 4)) * (age < 50) + 0.15 * (sex == "m")
        yield {
            "id": f"k{number}",
            "age": age,
            "debt": debt if number % 17 else None,
            "sex": sex,
            "title": {"m": "Mr", "f": "Ms"}[sex] if number % 9 else "Dr",
            "product": product,
            "loss": round(1000 * risk + rng.gauss(0, 30), 1),
            "outcome": "bad" if rng.random() < risk else "good",
        }


@pytest.fixture
def learn(tmp_path):
    def under(policy, task="classes", data=None, old=None, **options):
        (path := tmp_path / "policy.toml").write_text(policy)
        data = list(rows()) if data is None else data
        if old:
            return treegen.update(old, data, policy=path)
        ignored = ["outcome" if task == "numbers" else "loss", *options.pop("ignore", ())]
        return treegen.learn(data, policy=path, ignore=ignored, **TASKS[task], **options)

    return under


def monotone(task):
    toward = "" if task == "numbers" else 'toward = "bad"\n'
    return f'[monotone]\n{toward}rising = ["debt"]\nfalling = ["age"]\n'


def heights(model, task, records):
    if task == "numbers":
        return list(map(model.predict, records))
    return [
        (model.score(r) if task == "ranking" else 0, model.predict(r) == "bad") for r in records
    ]


@pytest.mark.parametrize("task", TASKS)
def test_monotone_columns_hold_everywhere_and_through_an_update(task, learn):
    first = learn(monotone(task), task)
    for model in first, learn(monotone(task), data=[*rows(), *rows(1)], old=first):
        for sex, product, other in itertools.product("mf", ["car", "home"], [None, 25, 45, 85]):
            base = {"sex": sex, "product": product, "age": other, "debt": other, "title": None}
            rising = heights(model, task, [base | {"debt": debt} for debt in range(100)])
            falling = heights(model, task, [base | {"age": age} for age in range(70, 17, -1)])
            assert rising == sorted(rising) and falling == sorted(falling)
    assert first.rule_count > 1


@pytest.mark.parametrize("task", TASKS)
def test_a_pin_is_asked_first_and_the_tree_learns_from_the_rest(task, learn):
    label = "5" if task == "numbers" else "refer"
    model = learn(PIN % label, task)
    minors = [row for row in rows() if row["age"] < 22]
    assert {model.predict(row) for row in minors} == {5.0 if task == "numbers" else "refer"}
    pinned, *learned = model.rules.rules
    assert (pinned.tally.size, sum(r.tally.size for r in learned)) == (
        len(minors),
        400 - len(minors),
    )
    if task == "ranking":
        rate = sum(row["outcome"] == "bad" for row in minors) / len(minors)
        assert pinned.score == pytest.approx(rate, abs=0.03)
    assert 'Pinned rule "minor": Too young' in treegen.emit(model)


@pytest.mark.parametrize("ignore", [(), ("id",)])
def test_a_pin_may_test_a_column_that_the_tree_may_not(ignore, learn):
    model = learn('[[rule]]\nname = "vip"\nwhen.id = ["k3", "k5"]\nlabel = "good"\n', ignore=ignore)
    assert model.rules.rules[0].tally.size == 2
    assert all("id" not in str(node.test) for node in model.trees[1])


@pytest.mark.parametrize("task", TASKS)
def test_cuts_never_test_and_test_first(task, learn):
    policy = 'never_test = ["sex"]\ntest_first = ["product", "age"]\n[cuts]\ndebt = [19, 39, 79]\n'
    first = learn(policy, task)
    for model in first, learn(policy, data=[*rows(), *rows(1)], old=first):
        (tree,) = model.trees
        assert tree[0].test.feature == "product"
        assert "sex" not in {feature.name for feature in model.tested_features}
        cuts = {
            n.test.value for n in tree if isinstance(n.test, Threshold) and n.test.feature == "debt"
        }
        assert cuts and cuts <= {19, 39, 79}


@pytest.mark.parametrize("limit", [2, 3, 5])
def test_test_first_keeps_to_max_leaves(limit, learn):
    assert learn('test_first = ["product", "age"]', max_leaves=limit).leaf_count <= limit


def test_a_proxy_earns_a_warning(learn, caplog):
    with caplog.at_level(logging.WARNING, "treegen"):
        learn('never_test = ["sex"]', "numbers")
    proxies = [message for message in caplog.messages if "proxy" in message]
    assert len(proxies) == 1 and '"title", a close proxy for "sex"' in proxies[0]


def test_a_new_pin_changes_no_learned_rule(learn):
    old = learn("")
    new = learn(PIN % "bad", old=old)
    assert [node.test for node in new.trees[1]] == [node.test for node in old.trees[0]]
    assert [rule.number for rule in new.rules.rules] == [
        old.rule_count + 1,
        *(rule.number for rule in old.rules.rules),
    ]


def test_a_budget_counts_what_the_pins_flag(learn):
    pin = '[[rule]]\nname = "young"\nwhen.age = "< 28"\nlabel = "bad"\n'
    data = list(rows(count=1500))
    model = learn(pin, data=data, positive="bad", max_flagged=0.3)
    assert 0.24 < sum(model.predict(row) == "bad" for row in data) / len(data) <= 0.3


@pytest.mark.parametrize(
    "policy,options,message",
    [
        ('[[rule]]\nname = "all"\nwhen.age = "present"\nlabel = "bad"', {}, "take every case"),
        (monotone("classes"), {"cascade": True}, "--cascade cannot honour"),
    ],
)
def test_what_cannot_be_honoured_is_refused(policy, options, message, learn):
    with pytest.raises(treegen.OptionError, match=message):
        learn(policy, **options)
