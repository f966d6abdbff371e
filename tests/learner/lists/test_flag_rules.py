"""With --positive, a list is a few sure rules and then "no"."""

import numpy as np
import pandas as pd
import pytest

import treegen


def payments(count, seed):
    """Any of three signs makes a fraud likely."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        random.random((count, 5)).round(3), columns=["used", "jump", "days", "age", "hour"]
    )
    rows["abroad"] = random.choice(["no", "yes"], count, p=[0.85, 0.15])
    signs = (rows.used > 0.975) | (rows.jump > 0.88) & (rows.abroad == "yes") | (rows.days < 0.015)
    return rows.assign(y=np.where(random.random(count) < np.where(signs, 0.6, 0.008), "yes", "no"))


OLD, NEW = payments(10_000, 0), payments(30_000, 1)


def learned(rows=OLD, **options):
    return treegen.learn(rows, algorithm="list", positive="yes", **options)


@pytest.mark.parametrize(
    "options", [{}, {"min_precision": 0.4}, {"miss_cost": 10}, {"min_recall": 0.7}], ids=str
)
def test_three_signs_give_three_rules(options):
    model = learned(**options)
    *flags, _ = (leaf for _, leaf in model.leaves())
    assert [label for label, _ in model.leaves()] == ["yes", "yes", "yes", "no"]
    assert {f.name for f in model.tested_features} == {"used", "jump", "days", "abroad"}
    assert all(rule.score > 0.5 and rule.tally.size > 100 for rule in flags)
    assert treegen.evaluate(NEW, model=model).recall["yes"] > 0.75


def test_a_budget_takes_the_surest_rules():
    found = treegen.evaluate(NEW, model=learned(max_flagged=0.04))
    assert 0.02 < found.flagged < 0.043 and found.precision["yes"] > 0.55


def test_the_last_else_never_flags():
    assert learned(min_precision=0.01).rules.rules[-1].label == "no"
    with pytest.raises(
        treegen.DataError, match=r"What can be had: precision 0\.\d+ and recall 0\.[78]"
    ):
        learned(min_recall=0.99)


def test_noise_earns_no_flag():
    rows = OLD.assign(y=NEW.y[: len(OLD)])
    assert learned(rows).rule_count == 1
    with pytest.raises(treegen.DataError, match="No rule stands out"):
        learned(rows, min_precision=0.3)


def test_an_update_keeps_the_rules():
    old = learned()
    new = treegen.update(old, pd.concat([OLD, NEW[:1000]]))
    assert [node.test for node in new.trees[0]] == [node.test for node in old.trees[0]]


def test_sure_rules_of_a_tree_carry_no_weak_ones_up_to_a_floor():
    rates = {"a": (300, 270), "b": (200, 16), "c": (6000, 12)}
    rows = [
        {"x": x, "y": "yes" if i < hits else "no"}
        for x, (n, hits) in rates.items()
        for i in range(n)
    ]
    model = treegen.learn(rows, positive="yes", min_precision=0.4)
    assert [model.predict({"x": x}) for x in "abc"] == ["yes", "no", "no"]
