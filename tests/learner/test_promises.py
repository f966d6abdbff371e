"""Budgets, floors and abstentions hold beside one another, and beside a policy."""

from pathlib import Path

import duckdb
import pandas as pd
import pytest
from support.applications import applications

import treegen

pytestmark = pytest.mark.usefixtures("project")


def policy(text):
    Path("p.toml").write_text(text)
    return "p.toml"


@pytest.mark.parametrize("toward", ["decline", "refer"])
def test_no_unsure_rule_gives_a_class_under_a_monotone_policy(toward):
    monotone = policy(f'[monotone]\ntoward = "{toward}"\nrising = ["debt", "stress", "age"]')
    model = treegen.build(applications(600, 3), "r.py", abstain_below=0.8, policy=monotone).model
    sure = [rule for rule in model.rules.rules if rule.label != "unsure"]
    assert sure and all(rule.errors <= 0.2 * rule.tally.size for rule in sure)
    assert treegen.check("r.tree.json")


@pytest.mark.parametrize(
    "text",
    [
        "",
        '[monotone]\ntoward = "yes"\nrising = ["debt", "stress"]\nfalling = ["age", "income"]',
        'test_first = ["channel"]\n[cuts]\nage = [25, 40]',
        '[[rule]]\nname = "deep"\nwhen.debt = "> 78"\nwhen.sex = "m"\nwhen.age = "< 30"\nlabel = "yes"',
    ],
    ids=["plain", "monotone", "cuts", "pin"],
)
def test_a_budget_below_the_top_rule_is_met_also_after_an_update(text):
    rows, options = applications(1600, 3, rare=True), {"positive": "yes", "max_flagged": "0.5%"}
    model = treegen.learn(rows[:1400], policy=policy(text), **options)
    assert 0 < treegen.predict(model, rows[:1400]).count("yes") <= 7
    assert 0 < treegen.predict(treegen.update(model, rows), rows).count("yes") <= 8


@pytest.mark.parametrize("algorithm", ["compact", "list"])
def test_a_rule_with_only_positives_is_divided_too(algorithm):
    rows = applications(1000, 0)
    rows["y"] = rows.debt >= 70
    treegen.build(rows, "r.py", positive=True, max_flagged=0.05, algorithm=algorithm)
    flagged = treegen.load("r.tree.json").predict_frame(rows)
    assert 40 <= flagged.sum() <= 50 and rows.y[flagged].all()


def test_a_small_budget_is_met_on_the_public_churn_table(public_data):
    data = public_data / "rare/churn-telco.csv"
    answers = treegen.predict(treegen.learn(data, positive="yes", max_flagged=0.01), data)
    assert 0.005 < answers.count("yes") / len(answers) <= 0.01


def test_a_pin_and_a_recall_floor_hold_on_a_sampled_table():
    rows = applications(3000, 0, rare=True)
    young = policy('[[rule]]\nname = "young"\nwhen.age = "< 20"\nlabel = "no"')
    model = treegen.learn(
        duckdb.from_df(rows), sample=600, positive="yes", min_recall=0.7, policy=young
    )
    assert (model.predict_frame(rows)[rows.y == "yes"] == "yes").mean() >= 0.7


def test_copies_do_not_flatter_a_recall_floor():
    rows, new = pd.concat([applications(1000, 0, rare=True)] * 4), applications(
        20_000, 1, rare=True
    )
    model = treegen.learn(rows, positive="yes", min_recall=0.7)
    assert treegen.evaluate(new, model=model).recall["yes"] >= 0.65


def test_a_share_may_be_a_percentage():
    rows = applications(150, 0)
    model = treegen.learn(rows, abstain_below="57%", confidence="7 %")
    assert model == treegen.learn(rows, abstain_below=0.57, confidence=0.07)
    assert treegen.drift(model, rows, significance="1%", min_change="10%") == treegen.drift(
        model, rows
    )
    with pytest.raises(treegen.OptionError, match="15%"):
        treegen.learn(rows, abstain_below=15)


@pytest.mark.parametrize(
    "labels, options",
    [(("no", "yes"), {}), (("no", "yes"), {"positive": "yes"}), ((1.5, 9.5), {"numeric": "y"})],
    ids=["classes", "scores", "numbers"],
)
def test_a_policy_that_overrules_the_data_says_so(labels, options, caplog):
    def rows(pocket):
        is_high = ((i % 100 < 20 or i % 100 in pocket) != (i % 7 == 0) for i in range(2000))
        return [{"income": i % 100, "y": labels[high]} for i, high in enumerate(is_high)]

    toward = "" if "numeric" in options else 'toward = "yes"'
    falling = policy(f'[monotone]\n{toward}\nfalling = ["income"]')
    agreed = treegen.learn(rows(()), policy=falling, **options)
    assert treegen.lint(agreed) and "monotone]" not in caplog.text
    model = treegen.learn(rows(range(70, 80)), policy=falling, **options)
    (rule,) = (r for r in model.rules.rules if model.leaf_for({"income": 75}) in r.leaves.values())
    (found,) = (each for each in treegen.lint(model).findings if each.rule == rule.number)
    assert found.kind == "overruled"
    assert '[monotone] has "income"' in found.message and found.message in caplog.text
    assert 'overruled by monotone "income"' in treegen.emit(model)
