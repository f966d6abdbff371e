"""The default algorithm: a tree or, for texts that cross-validation shows to suit one, a list."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen import progress
from treegen.data.dataset import Dataset, Doubles, Rows, TextColumn
from treegen.data.folds import Deal
from treegen.learner import tuning
from treegen.learner.growing import grow_tree
from treegen.learner.policy.columns import testable
from treegen.learner.problem import problem_of
from treegen.learner.routing import arrivals
from treegen.learner.settings import settings_of
from treegen.learner.task_options import objective_of, refused_by_lists
from treegen.model.recipe import LearnOptions
from treegen.model.tree import features_of
from treegen.prose import counted

_TRIED = "compact", "list"
_FOLDS = 3
# No more folds are tried once one leads by so many standard errors.
_CLEAR_LEAD = 2
# Fewer cases cannot tell the two apart, and of more, so many are enough.
_FEWEST_CASES, _MOST_CASES = 100, 6000


class Choice(NamedTuple):
    algorithm: str
    reason: str = ""


def chosen(cases: Dataset, options: LearnOptions) -> Choice:
    """From cases in canonical order, which is as good as random. A tie goes to the tree."""
    if options.algorithm != "auto":
        return Choice(options.algorithm)
    cases = testable(cases)
    # A list is judged by its errors, and these options mean most to a tree.
    wants_tree = options.positive or options.leaves or options.max_depth is not None
    has_text = any(isinstance(column, TextColumn) for column in cases.columns)
    if wants_tree or refused_by_lists(options, cases) or not has_text or len(cases) < _FEWEST_CASES:
        return Choice("compact")
    if len(cases) > _MOST_CASES:
        cases = cases.take(np.arange(_MOST_CASES) * len(cases) // _MOST_CASES).trimmed()
    deal, wrong, conditions = Deal(cases, _FOLDS), np.zeros((2, len(cases))), np.zeros(2)
    if deal.folds < _FOLDS:
        return Choice("compact")
    progress.report("Trying a tree and a list")
    weights, tested = cases.weights * cases.weight_scale, np.zeros(len(cases))
    for done in range(1, _FOLDS + 1):
        tested += (shares := deal.held_out(done - 1))
        for side, name in enumerate(_TRIED):
            with progress.heard_by(None):
                rows, size = _tried(cases, replace(options, algorithm=name), shares)
            wrong[side, rows] += (weights * shares)[rows]
            conditions[side] += size
        costs = wrong.sum(axis=1) + tuning.ERRORS_PER_CONDITION * conditions / _FOLDS
        if np.ptp(costs) > _CLEAR_LEAD * np.sqrt(abs(wrong[0] - wrong[1]).sum()):
            break
    accuracies = 1 - wrong.sum(axis=1) / (weights * tested).sum()
    results = [
        f"{accuracy:.1%} right with {counted(round(size / done), 'condition')}"
        for accuracy, size in zip(accuracies, conditions)
    ]
    won = int(costs.argmin())
    other = "a tree" if won else "a list"
    return Choice(_TRIED[won], f"on held-out cases {results[won]}, and {other} {results[1 - won]}")


def _tried(cases: Dataset, options: LearnOptions, held_out: Doubles) -> tuple[Rows, int]:
    """The held-out rows that are wrong, and the conditions to read."""
    part, names = cases.part(1 - held_out), np.array(cases.classes, object)
    tree = grow_tree(problem_of(part, objective_of(part, options)), settings_of(options)).tree
    reached = arrivals(tree, cases.column_named, np.flatnonzero(held_out))
    wrong = [rows[names[cases.labels[rows]] != tree[leaf].label] for leaf, rows in reached]
    return np.concatenate(wrong), sum(len(features_of(node.test)) for node in tree if node.test)
