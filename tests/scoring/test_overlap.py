"""No figure is called held out where the rules were learned from its rows."""

import numpy as np
import pandas as pd
import pytest
from support.applications import applications, saved

import treegen

pytestmark = pytest.mark.usefixtures("project")
FIRST, SECOND, THIRD = (applications(300, seed) for seed in range(3))


def few_values(count, seed, values=3):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.integers(0, values, (count, 3)), columns=list("abc"))
    return rows.assign(y=np.where((rows.a > 0) ^ (random.random(count) < 0.1), "p", "q"))


def held_out(data, test, **options):
    return treegen.build(data, "r.py", test=saved(test, "t.csv"), **options).model.recipe.held_out


@pytest.mark.parametrize(
    ("data", "test"),
    [
        (FIRST, FIRST[::-1]),
        (FIRST, FIRST[:20].rename(columns=str.upper)),
        (FIRST, pd.concat([FIRST[:30], SECOND])),
        (FIRST.assign(a=1)[["a", *FIRST]], FIRST[:100]),
        (pd.concat([FIRST] * 3), FIRST[:100]),
        (few_values(500, 0), few_values(500, 0)),
        (few_values(2000, 0, 20), few_values(2000, 0, 20)[:200]),
    ],
    ids=["copy", "part", "mixed", "fewer columns", "tripled", "few values", "part of few values"],
)
def test_training_rows_are_refused_as_a_test(data, test):
    with pytest.raises(treegen.OptionError, match="are in the training data"):
        held_out(data, test, max_leaves=4)


@pytest.mark.parametrize("values", [2, 5, 10, 20])
def test_the_repeats_of_chance_are_no_overlap_however_often_the_model_is_updated(values):
    assert held_out(few_values(600, 0, values), few_values(400, 99, values)).cases == 400
    for seed in range(1, 6):
        assert treegen.update_files(
            "r.tree.json", few_values(600, seed, values)
        ).new.recipe.held_out


def test_a_column_that_no_rule_tests_may_hold_anything_in_the_test():
    assert held_out(FIRST.assign(a=1), SECOND.assign(a="many"), label="y").cases == 300


@pytest.mark.parametrize(
    "name", ["tables/vote", "tables/breast-w", "tables/soybean", "text/sms-spam"]
)
def test_a_fair_split_of_data_with_repeats_of_its_own_is_held_out(name, public_data):
    rows = pd.read_csv(public_data / f"{name}.csv").sample(frac=1, random_state=0)
    assert held_out(saved(rows[150:], "d.csv"), rows[:150], algorithm="c45").cases == 150


def test_rows_from_before_an_update_are_known_when_their_file_has_gone():
    treegen.build(saved(FIRST, "d.csv"), "r.py")
    for rows in SECOND, THIRD:
        saved(rows, "d.csv")
        treegen.update_files("r.tree.json")
    for test in FIRST, SECOND[:150]:
        with pytest.raises(treegen.OptionError, match="before this update"):
            treegen.update_files("r.tree.json", test=saved(test, "t.csv"))
    assert treegen.update_files("r.tree.json", test=saved(applications(300, 7), "t.csv"))
    assert treegen.update_files("r.tree.json", test=saved(FIRST, "t.csv"), fresh=True)


def test_scoring_a_model_on_its_own_rows_earns_a_note(caplog):
    model = treegen.learn(FIRST)
    treegen.evaluate(SECOND, model=model)
    assert "no held-out figures" not in caplog.text
    treegen.evaluate(FIRST[:100], model=model)
    assert "no held-out figures" in caplog.text


def test_a_small_table_gets_no_sketch_and_a_forbidden_column_is_in_none(project):
    assert treegen.learn(FIRST[:60]).recipe.rows is None
    (project / "p.toml").write_text('never_test = ["sex"]')
    one, other = (
        treegen.learn(FIRST.assign(sex=s), policy="p.toml") for s in (FIRST.sex, SECOND.sex)
    )
    assert one.recipe.rows == other.recipe.rows is not None


def test_copies_stay_in_one_fold(caplog):
    tripled = pd.concat([FIRST] * 3)
    found = treegen.evaluate(tripled, folds=5, algorithm="id3")
    real = treegen.evaluate(applications(5000, 9), model=found.model).accuracy
    assert found.accuracy < real + 0.05 and "600 copies" in caplog.text
    # Three copies of a row are no more evidence than one.
    widths = [
        np.ptp(each.intervals["accuracy"])
        for each in (found, treegen.evaluate(FIRST, folds=5, algorithm="id3"))
    ]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)


def test_the_repeats_of_chance_are_spread_over_the_folds(caplog):
    towns = np.random.default_rng(0).integers(0, 50, 1000)
    names = {
        name: [f"{name[0]}{t // size}" for t in towns]
        for name, size in [("town", 1), ("code", 1), ("region", 5)]
    }
    rows = pd.DataFrame(names).assign(y=np.where(towns % 2, "p", "q"))
    assert treegen.evaluate(rows, folds=3, algorithm="id3").accuracy == 1
    assert treegen.evaluate(few_values(1000, 0), folds=3).accuracy > 0.87
    assert "copies" not in caplog.text


def test_counted_rows_repeat_as_often_as_their_weights_say():
    counted = few_values(1000, 0, 6).value_counts().rename("n").reset_index()
    assert held_out(counted, few_values(500, 1, 6), weight="n", label="y").cases == 500


def test_orders_of_the_same_products_are_no_copies():
    products = pd.DataFrame(np.random.default_rng(0).integers(0, 999, (150, 3)), columns=[*"abc"])

    def orders(seed):
        rows = products.sample(1500, replace=True, random_state=seed)
        is_noise = np.random.default_rng(seed).random(len(rows)) < 0.2
        return rows.assign(y=np.where((rows.a > 500) ^ is_noise, "p", "q"))

    assert held_out(orders(1), orders(2)).cases == 1500


def test_snapshots_of_one_row_stay_in_one_fold():
    rows = FIRST[:300].assign(y=np.random.default_rng(77).choice(["p", "q"], 300))
    stacked = pd.concat(rows.assign(loaded=f"2025-0{month}-01") for month in range(1, 5))
    assert treegen.evaluate(stacked, label="y", algorithm="id3").accuracy < 0.6
