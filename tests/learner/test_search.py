"""Histograms against sorted cases, and refitted tests against greedy ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.cases import load

from treegen.learner.kernel import grow as growing
from treegen.learner.kernel.constants import BEST_BRANCH, ENTROPY, LOG_LOSS, SQUARED_ERROR
from treegen.learner.kernel.histogram import bins_of
from treegen.learner.kernel.matrix import matrix_of
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.router import Router
from treegen.learner.trees.compact.refit import refitted
from treegen.learner.trees.pruning import recounted

PARAMETERS = Parameters(BEST_BRANCH, False, 0, value_sets=True)


def table(count, values, seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.integers(values, size=(count, 2)) / 2, columns=["a", "b"])
    rows["c"] = random.choice(list("pqrstu"), count)
    return rows.mask(random.random(rows.shape) < 0.1), random


def errors(matrix, tree):
    return matrix.weights @ (Router(matrix, tree).classes() != matrix.labels)


@pytest.mark.parametrize("criterion", [ENTROPY, LOG_LOSS, SQUARED_ERROR])
def test_bins_of_single_values_give_the_tree_of_sorted_cases(criterion, monkeypatch):
    rows, random = table(6000, 20)
    labels = (rows.a + rows.b.fillna(9) * rows.c.isin(["p", "s"]) + random.normal(0, 2, 6000)) > 7
    matrix = matrix_of(load(rows.assign(y=labels)))
    matrix = replace(matrix, criterion=criterion, weights=random.choice([0.3, 1, 2], 6000))
    matrix = replace(matrix, targets=1.0 * matrix.labels[: 6000 * (criterion != ENTROPY)])
    assert bins_of(matrix)
    binned = growing.grow(matrix, parameters := replace(PARAMETERS, max_depth=6, min_cases=20))
    monkeypatch.setattr(growing, "bins_of", lambda _: None)
    exact = growing.grow(matrix, parameters)
    assert binned.leaf_count() > 20
    assert np.array_equal(*(Router(matrix, tree).leaves() for tree in (binned, exact)))


@pytest.mark.parametrize("heavy", [1, 1e8])
def test_cuts_within_a_bin_are_exact(heavy):
    rows, _ = table(40_000, 20_000)
    # The second range is a tenth of one bin.
    labels = (rows.b > 6543) | rows.a.between(1234, 1237.5) & (rows.b <= 6543)
    matrix = matrix_of(load(rows.assign(y=labels)))
    matrix = replace(matrix, weights=np.where(rows.b > 9000, heavy, 1.0))
    assert bins_of(matrix)
    tree = growing.grow(matrix, PARAMETERS)
    assert errors(matrix, tree) == 0 and tree.leaf_count() < 12


@pytest.mark.parametrize("seed", range(6))
def test_refitting_only_ever_saves_errors(seed):
    rows, random = table(1500, 40, seed)
    labels = rows.a.fillna(0) + rows.b.fillna(9) + 6 * (rows.c < "s") + random.normal(0, 3, 1500)
    matrix = matrix_of(load(rows.assign(y=np.where(labels > 22, "high", "low"))))
    greedy = growing.grow(matrix, replace(PARAMETERS, max_depth=4))
    better = recounted(refitted(greedy, matrix, 0.1), matrix)
    assert errors(matrix, better) < errors(matrix, greedy)
    assert better.leaf_count() == greedy.leaf_count()
