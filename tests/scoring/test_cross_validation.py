"""Cross-validation and its figures."""

import random

import numpy as np
import pytest
from support.cases import load
from support.planted import loans
from support.risks import prices

import treegen
from treegen.data.loading import load_dataset
from treegen.model.recipe import CaseOptions, ReadOptions
from treegen.scoring.folds import Folds
from treegen.scoring.held_out import Roles


def test_folds_are_stratified():
    dataset = load(loans(503))
    tested = (Folds(dataset, 10, Roles()).shares(fold)[1] for fold in range(10))
    counts = np.array([np.bincount(dataset.labels, shares) for shares in tested]).T
    assert np.ptp(counts, axis=1).max() <= 1 and np.ptp(counts.sum(axis=0)) <= 1


def test_the_order_of_rows_changes_no_figure():
    cases = loans(200, noise=0.4)
    shuffled = random.Random(0).sample(cases, len(cases))
    assert treegen.evaluate(cases, algorithm="c45") == treegen.evaluate(shuffled, algorithm="c45")


def test_held_out_cases_are_not_learned():
    cases = loans(600, noise=1)
    assert treegen.learn(cases, algorithm="id3").training_errors < 5
    assert treegen.evaluate(cases, algorithm="id3").accuracy < 0.42


def test_each_size_scores_as_that_limit_would():
    cases = loans(200, noise=0.1)
    sizes = treegen.evaluate(cases, folds=3, sizes=True).sizes
    assert [size.max_leaves for size in sizes][:3] == [1, 2, 3]
    for size in sizes:
        alone = treegen.evaluate(cases, folds=3, max_leaves=size.max_leaves)
        assert (size.leaves, size.accuracy) == (alone.leaves, alone.accuracy)


def test_a_size_has_its_figures():
    size = treegen.evaluate(loans(90), folds=2, sizes=True).sizes[0]
    assert (size.max_leaves, size.leaves, size.rules) == (1, 1, 1)
    assert size.mean_recall < size.accuracy


def test_the_sizes_of_numbers():
    sizes = treegen.evaluate(prices(200), folds=2, sizes=True).sizes
    assert sizes[0].r2 < 0.01 < sizes[1].r2 < sizes[-1].r2


def test_a_group_cannot_be_remembered():
    rng = random.Random(0)
    cases = [{"who": f"p{i}", "age": i, "y": rng.choice("ab")} for i in range(80)] * 5
    options = {"algorithm": "id3", "ignore": "who", "folds": 5}
    assert treegen.evaluate(cases, **options).accuracy == 1
    assert treegen.evaluate(cases, group="who", **options).accuracy < 0.65


def test_the_future_is_not_learned_from():
    cases = [{"day": i // 2, "y": "old" if i < 160 else "new"} for i in range(200)]
    found = treegen.evaluate(cases, time="day", folds=5, algorithm="id3")
    assert found.cases == 100
    assert [period.accuracy for period in found.periods.values()] == [1, 1, 1, 0, 1]


def test_time_and_groups_together_keep_both_apart():
    cases = [{"day": i, "who": i // 7, "y": "ab"[i % 2]} for i in range(100)]
    dataset = load_dataset(cases, ReadOptions(), CaseOptions(), extras=["day", "who"])
    folds = Folds(dataset, 4, Roles(group="who", time="day"))
    for shares in map(folds.shares, range(4)):
        learned, tested = map(np.flatnonzero, shares)
        assert learned.max() // 7 == tested.min() // 7 - 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "kind"}, "--time needs numbers, dates"),
        ({"time": "one"}, "2 different times"),
        ({"group": "one"}, "at least 2 groups"),
        ({"by": "kin"}, 'no column "kin"'),
        ({"time": "area", "group": "kind"}, "nothing to learn from"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(options, message):
    with pytest.raises(treegen.DataError, match=message):
        treegen.evaluate([{"one": 1} | case for case in prices(100)], **options)
