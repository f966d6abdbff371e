"""Flag rules: a few rules for the positive class, each sure by itself, and then the other class.

A rule's cases are evidence on whether its precision lies above a bar or below it. They are weighed
as in a likelihood ratio test, and each condition costs what it takes to name one among all.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from treegen.data.dataset import Dataset, Doubles, NumberColumn
from treegen.learner import tuning
from treegen.learner.lists.search import Rule, Search
from treegen.learner.trees.thresholds import threshold_between
from treegen.model.conditions import Numbers
from treegen.model.recipe import LearnOptions

# Bars are odds. These keep their logarithms finite.
_MOST_ODDS = 50


def rate_of(cases: Dataset, positive: int) -> float:
    """The odds of the positive class, in the whole table."""
    totals = np.bincount(cases.labels, cases.real_weights, 2)
    return float((totals[positive] + 1e-9) / (totals[1 - positive] + 1e-9))


def bar_of(cases: Dataset, positive: int, options: LearnOptions) -> float:
    """The odds that a rule must beat. By default they lie halfway from the rate to even odds."""
    rate = rate_of(cases, positive)
    if options.miss_cost:
        return max(1 / options.miss_cost, rate)
    if floor := options.min_precision:
        return max(floor / max(1 - floor, 1 / _MOST_ODDS), rate)
    return max(math.sqrt(rate), rate)


def evidence_of(cases: Dataset, positive: int, bar: float) -> Doubles:
    """What a case of each class tells, in nats, for a rule's odds being well above the bar or below."""
    if cases.worth is not None:
        # A sample has more of a rare class than its table does.
        worths = [cases.worth[cases.labels == code].max(initial=1) for code in (0, 1)]
        bar *= worths[1 - positive] / worths[positive]
    against = math.log((1 + bar * tuning.FLAG_CONTRAST) / (1 + bar / tuning.FLAG_CONTRAST))
    # No few cases could prove a high bar, and the operating point tests it on held-out ones anyway.
    evidence = np.full(2, max(against / bar, tuning.LEAST_EVIDENCE))
    evidence[1 - positive] *= bar
    return evidence


def within_goal(
    found_at: Callable[[float], Search], cases: Dataset, positive: int, options: LearnOptions
) -> Search:
    """The list at the usual bar, which moves only as far as a budget or a floor on recall needs."""
    rate, bar = rate_of(cases, positive), bar_of(cases, positive, options)
    search, goal = found_at(bar), options.min_recall or options.max_flagged
    if options.min_precision or not goal:
        return search
    sought = cases.real_weights * (cases.labels == positive if options.min_recall else 1)

    def share_of(rules: Sequence[Rule]) -> float:
        return float(sought[search.firsts(rules)[: len(cases)] < len(rules)].sum() / sought.sum())

    # Training cases flatter a list, so it aims past a floor on recall.
    while bar > rate and share_of(search.rules) < (
        goal + (1 - goal) / 2 * bool(options.min_recall)
    ):
        search = found_at(bar := max(bar / tuning.FLAG_CONTRAST, rate))
    while not options.min_recall and bar < _MOST_ODDS and search.rules:
        if min(share_of([rule]) for rule in search.rules) <= goal:
            break
        if not (narrower := found_at(bar := bar * tuning.FLAG_CONTRAST)).rules:
            break
        search = narrower
    return search


def exact_bounds(search: Search, cases: Dataset) -> Iterator[Numbers]:
    """Where each threshold would best lie among all of its column's values, and not just the bins."""
    for rule in search.rules:
        others = [each for each in search.rules if each is not rule]
        _, stakes = replace(search, rules=others).stakes(rule.label)
        for candidate in rule.body:
            bound = search.cases.candidates[candidate].condition
            column = cases.column_named[bound.feature]
            if isinstance(bound, Numbers) and isinstance(column, NumberColumn):
                rows = search.rule(tuple(c for c in rule.body if c != candidate), rule.label).rows
                codes, places = np.unique(column.codes[rows], return_inverse=True)
                below = np.bincount(places, stakes[rows])[codes > 0].cumsum()[:-1]
                if len(below):
                    gap = int(below.argmax() if bound.at_most < math.inf else below.argmin())
                    low, high = column.levels[codes[codes > 0][gap : gap + 2] - 1].tolist()
                    yield Numbers(
                        bound.feature, at_most=threshold_between(low, high, column.levels)
                    )
