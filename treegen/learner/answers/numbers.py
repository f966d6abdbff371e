"""Each leaf's number: the mean or median of its cases, with no more digits than they justify."""

import math

import numpy as np

from treegen.data.dataset import Dataset, Doubles, Rows
from treegen.learner import tuning
from treegen.learner.answers.evidence import (
    has_moved,
    with_leaves,
)
from treegen.learner.objectives import SquaredError
from treegen.learner.outliers import clip_outliers
from treegen.learner.routing import arrivals
from treegen.model.tasks import ANY_NUMBER
from treegen.model.tree import Node, Tally, Tree
from treegen.prose import decimal

# The last digit of an answer is worth at most this share of the rule's typical error.
_LAST_DIGIT = 0.2


def with_numbers(tree: Tree, cases: Dataset, objective: SquaredError) -> Tree:
    """A leaf that reports a tally keeps its number, unless today's cases contradict it."""
    labels = cases.targets
    assert labels is not None
    fitted = labels if objective.by_median else clip_outliers(labels, cases)
    average = weighted_median if objective.by_median else _mean
    reached = dict(arrivals(tree, cases.column_named, np.arange(len(cases))))

    def label_leaf(position: int, leaf: Node) -> Node:
        if leaf.label is None:
            return leaf
        if (rows := reached.get(position)) is None:
            return leaf._replace(label=leaf.label or decimal(average(fitted, cases.weights)))
        weights = cases.weights[rows]
        number, is_near = leaf_number(leaf, fitted[rows], weights, objective.by_median)
        if is_near:
            tally = number_tally(float(leaf.label), cases, rows)
            if _stands(leaf.reported, tally):
                return leaf._replace(tally=tally)
        tally = number_tally(number, cases, rows)
        return leaf._replace(label=decimal(number), tally=tally, reported=tally)

    return with_leaves(tree, label_leaf, cases.classes)


def leaf_number(
    leaf: Node, values: Doubles, weights: Doubles, by_median: bool
) -> tuple[float, bool]:
    """The number that these labels call for, and whether the leaf reports one as good as that."""
    average = weighted_median if by_median else _mean
    centre = average(values, weights)
    spread = average(abs(values - centre), weights)
    # The standard error of an average is about 1.25 typical errors over root n.
    leeway = spread * (
        tuning.MATERIAL_DEVIATIONS * 1.25 / math.sqrt(weights.sum()) + _LAST_DIGIT / 2
    )
    is_near = leaf.label and leaf.reported.size and abs(float(leaf.label) - centre) <= leeway
    return _rounded(centre, spread), bool(is_near)


def _stands(reported: Tally, today: Tally) -> bool:
    less, more = sorted(tally.absolute_error / (tally.weight or 1) for tally in (reported, today))
    return more <= tuning.MATERIAL_FACTOR * less and not has_moved(reported.cases, today.cases)


def _mean(values: Doubles, weights: Doubles) -> float:
    # From the first value, so that equal values give just that value.
    return float(values[0] + np.average(values - values[0], weights=weights))


def weighted_median(values: Doubles, weights: Doubles) -> float:
    order = np.argsort(values, kind="stable")
    running = np.cumsum(weights[order])
    middle = running.searchsorted(running[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[middle]].mean())


def _rounded(number: float, spread: float) -> float:
    return (
        round(number, -math.floor(math.log10(spread) + math.log10(_LAST_DIGIT)))
        if spread
        else number
    )


def number_tally(number: float, cases: Dataset, rows: Rows) -> Tally:
    assert cases.targets is not None
    labels, weights = cases.targets[rows], cases.weights[rows]
    errors = abs(labels - number)
    sums = (float((weights * each).sum()) for each in (labels, errors, errors**2))
    return Tally({ANY_NUMBER: cases.count_of(rows)}, {ANY_NUMBER: float(weights.sum())}, *sums)
