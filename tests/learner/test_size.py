"""A rule stays if it pays on cases that neither it nor its teacher saw."""

import csv
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support.applications import applications
from support.risks import claims

import treegen


def noise(count, columns, seed=0):
    return pd.DataFrame(
        np.random.default_rng(seed).normal(size=(count, columns)).round(2)
    ).add_prefix("x")


@pytest.mark.parametrize("classes", [0, 2, 8])
@pytest.mark.parametrize("count, columns", [(150, 40), (300, 1), (1000, 5)])
def test_noise_earns_next_to_no_rules(count, columns, classes):
    random = np.random.default_rng(count)
    labels = (
        random.choice(list("abcdefgh")[:classes], count) if classes else random.normal(size=count)
    )
    assert treegen.learn(noise(count, columns).assign(y=labels)).rule_count <= 3


def test_copies_of_noise_earn_no_rules_either():
    rows = noise(200, 5).assign(y=np.random.default_rng(1).choice(list("abc"), 200))
    assert treegen.learn(pd.concat([rows] * 3)).rule_count <= 3


def test_columns_of_noise_cost_little():
    def accuracy_and_rules(columns):
        old, new = (noise(n, columns, n).join(applications(n, n)) for n in (800, 4000))
        model = treegen.learn(old)
        return (model.predict_frame(new) == new.y).mean(), model.rule_count

    (plain, rules), (wide, more_rules) = map(accuracy_and_rules, (0, 60))
    assert wide > plain - 0.04 and more_rules <= 1.5 * rules


def test_a_small_pocket_in_a_rare_class_gets_its_rule():
    random, rows = np.random.default_rng(0), noise(4500, 6)
    # The first column ranks best, but makes the class no majority anywhere.
    chances = np.where(rows.x1 > 1.88, 0.65, 0.02 + 0.28 * (rows.x0 > 0.6))
    model = treegen.learn(rows.assign(y=random.random(len(rows)) < chances))
    assert model.rule_count <= 5
    assert model.predict_frame(rows)[rows.x1 > 2].mean() > 0.9


def test_a_few_examples_are_learned_as_they_stand():
    rows = [{"a": a, "b": b, "y": "pq"[a == "x" and b != "z"]} for a in "xyz" for b in "xyz"]
    assert treegen.learn(rows).training_errors == 0


@pytest.mark.slow
def test_a_few_more_rows_give_a_tree_of_like_size(public_data):
    with (public_data / "tables/adult.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    sizes = [treegen.learn(rows[:count]).rule_count for count in (9000, 9900, 10_100, 11_000)]
    assert all(max(pair) <= 1.6 * min(pair) for pair in pairwise(sizes))


def test_a_list_is_sized_by_held_out_cases_too():
    model = treegen.learn(claims(1500, risk=4), algorithm="list")
    assert model.leaf_count <= 6
    assert treegen.evaluate(claims(5000, 1, risk=4), model=model).accuracy > 0.8
