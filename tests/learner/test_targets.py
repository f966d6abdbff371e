"""The criteria for numeric targets, against brute force."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from support.cases import load

from treegen.learner.kernel.constants import (
    BEST_BRANCH,
    CUT,
    EACH,
    KIND,
    LOG_LOSS,
    LOSS,
    MEAN,
    PRESENT,
    SQUARED_ERROR,
    SUBSET,
    WORD,
)
from treegen.learner.kernel.grow import grow
from treegen.learner.kernel.matrix import matrix_of
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.pruner import ErrorBound, Pruner
from treegen.learner.kernel.router import Router
from treegen.learner.trees.pruning import pruned_at, recounted

CRITERIA = pytest.mark.parametrize("criterion", [SQUARED_ERROR, LOG_LOSS])
COLOURS, WORDS = ["red", "green", "blue", "grey"], ["cash", "lunch", "meeting", "prize"]
SIGNALS = {
    CUT: lambda case: (case["x"] or 0) > 11,
    PRESENT: lambda case: case["x"] is None,
    SUBSET: lambda case: case["colour"] in ("red", "blue"),
    WORD: lambda case: "prize" in case["text"],
}


def sample(seed, signal, criterion, count=200, weights=(0.5, 1, 3)):
    draw = random.Random(seed)
    cases = [
        {
            "x": draw.randrange(20) if draw.random() < 0.8 else None,
            "colour": draw.choice(COLOURS),
            "text": draw.choice(WORDS),
            "y": "ab"[i % 2],
        }
        for i in range(count)
    ]
    targets = np.array([0.4 * signal(case) + 0.6 * draw.random() for case in cases])
    if criterion == SQUARED_ERROR:
        targets = (targets - targets.mean()) / targets.std()
    matrix = matrix_of(load(cases, text=("text",)))
    weights = np.array(draw.choices(weights, k=count), float)
    return cases, replace(matrix, criterion=criterion, targets=targets, weights=weights)


def loss(matrix, rows):
    targets, weights = matrix.targets[rows], matrix.weights[rows]
    mean = np.average(targets, weights=weights)
    if matrix.criterion == SQUARED_ERROR:
        return weights @ (targets - mean) ** 2
    return -weights @ (targets * np.log2(mean) + (1 - targets) * np.log2(1 - mean))


def total_loss(matrix, parts):
    return sum(loss(matrix, np.asarray(parts) == part) for part in set(parts))


def every_split(cases):
    for cut, missing in itertools.product(range(-1, 20), (True, False)):
        yield [missing if case["x"] is None else case["x"] <= cut for case in cases]
    for named in [*itertools.combinations(COLOURS, 1), *itertools.combinations(COLOURS, 2)]:
        yield [case["colour"] in named for case in cases]
    for word in WORDS:
        yield [word in case["text"] for case in cases]


def grown(matrix, **changes):
    return grow(matrix, replace(Parameters(BEST_BRANCH, False, 0, value_sets=True), **changes))


@CRITERIA
@pytest.mark.parametrize("kind", SIGNALS)
@pytest.mark.parametrize("seed", range(4))
def test_the_split_has_the_least_loss(criterion, kind, seed):
    cases, matrix = sample(seed, SIGNALS[kind], criterion)
    # Without its MDL penalty, a set competes on gain alone.
    tree = grown(matrix, max_depth=1, set_penalty=0)
    least = min(total_loss(matrix, parts) for parts in every_split(cases))
    assert tree.nodes[0, KIND] == kind
    assert total_loss(matrix, Router(matrix, tree).leaves()) == pytest.approx(least)


@CRITERIA
@pytest.mark.parametrize("seed", range(12))
def test_a_branch_for_each_value_competes_by_loss(criterion, seed):
    cases, matrix = sample(seed, lambda case: 0, criterion)
    tree = grown(matrix, max_depth=1, value_sets=False)
    two_way = [parts for i, parts in enumerate(every_split(cases)) if not 42 <= i < 52]
    each = total_loss(matrix, [case["colour"] for case in cases])
    least = min(each, *(total_loss(matrix, parts) for parts in two_way))
    assert total_loss(matrix, Router(matrix, tree).leaves()) == pytest.approx(least)
    assert (tree.nodes[0, KIND] == EACH) == (least == each)


@CRITERIA
def test_each_leaf_has_its_mean_and_loss(criterion):
    _, matrix = sample(0, SIGNALS[WORD], criterion)
    tree = grown(matrix, max_depth=5)
    leaves = Router(matrix, tree).leaves()
    assert len(set(leaves)) > 10
    for counted, leaf in itertools.product((tree, recounted(tree, matrix)), set(leaves)):
        rows = leaves == leaf
        mean = np.average(matrix.targets[rows], weights=matrix.weights[rows])
        assert counted.sums[leaf, [MEAN, LOSS]] == pytest.approx([mean, loss(matrix, rows)])


@CRITERIA
def test_both_prunings_keep_the_signal_alone(criterion):
    cases, matrix = sample(0, SIGNALS[SUBSET], criterion, count=9000, weights=[1])
    tree = grown(matrix)
    planted = total_loss(matrix, [SIGNALS[SUBSET](case) for case in cases])
    for pruned in pruned_at(tree, 30), Pruner(matrix, tree, False).prune(ErrorBound(1), 30):
        assert pruned.leaf_count() == 2 < tree.leaf_count()
        assert total_loss(matrix, Router(matrix, pruned).leaves()) == pytest.approx(planted)
