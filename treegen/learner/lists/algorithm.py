"""Learning a rule list, and bringing one up to date. A list is a chain of `AllOf` tests."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.data.dataset import Dataset, TextColumn
from treegen.learner.lists.bins import binned
from treegen.learner.lists.distillation import with_synthetic_cases
from treegen.learner.lists.search import Rule, Search
from treegen.learner.objectives import UNANSWERED, LogLoss, effective_share
from treegen.learner.problem import Problem
from treegen.learner.settings import DEFAULT_CONFIDENCE, Settings
from treegen.learner.trees.assemble import NO_CASES
from treegen.learner.update.mutable_tree import tallied
from treegen.model.conditions import Simple
from treegen.model.tree import AllOf, Node, Tree

_LONGEST = 3
# The errors that a condition must save, up to so many cases. Beyond, it rises with their root.
_PENALTY, _PENALTY_CASES = 0.9, 2500
_LEAST_PENALTY = 0.01
# In penalties: what an update's change must save, and what its result may lose to a new list.
_INERTIA, _SLACK_PER_RULE = 2.0, 1.0

# A rule's test, or None for the default, and the class that it speaks for.
_Key = tuple[AllOf | None, int]


def rule_list(problem: Problem, settings: Settings, old: Tree = ()) -> Tree:
    """An old list changes only where that clearly pays."""
    cases = _weighed(problem)
    steps = [(node.test, old[node.children[0]]) for node in old if isinstance(node.test, AllOf)]
    kept: dict[_Key, Node] = {}
    for test, leaf in [*steps, (None, old[-1])] if old else ():
        leaf = problem.objective.relabel(leaf, problem.real)
        kept[test, _class_of(leaf, problem)] = leaf
    search = _search(cases, settings, [c for test, _ in steps for c in test.conditions])
    search.cover()
    search.revise()
    revised = _revised(search, list(kept)) if old else None
    search = _finished(revised or search, cases, settings, keeps_order=bool(revised))
    return tallied(_chain(search, problem, kept), 0, problem.cases)


def _weighed(problem: Problem) -> Dataset:
    """The cases, weighted by what an error on each costs. In ranking, the classes count equally."""
    cases, weights = problem.cases, problem.real.weights
    if isinstance(problem.objective, LogLoss):
        factors = 1 / np.bincount(cases.labels, weights)[cases.labels]
        weights = weights * factors * effective_share(weights * factors, factors)
    return replace(cases, weights=weights, weight_scale=1.0)


def _class_of(leaf: Node, problem: Problem) -> int:
    objective, label = problem.objective, leaf.label
    if isinstance(objective, LogLoss):
        label = objective.positive if (leaf.score or 0) > objective.rate else objective.negative
    return problem.cases.classes.index(label)


def _search(cases: Dataset, settings: Settings, kept: Sequence[Simple]) -> Search:
    bins = binned(cases, cases.policy.cuts, kept)
    penalty = _PENALTY * max(1.0, bins.weights.sum() / _PENALTY_CASES) ** 0.5
    penalty *= (DEFAULT_CONFIDENCE / settings.confidence) ** 0.5
    # A linear teacher knows nothing of how a table's columns work together.
    if settings.prune and all(isinstance(column, TextColumn) for column in cases.columns):
        bins = with_synthetic_cases(bins)
    commonest = int(np.bincount(cases.labels, cases.weights).argmax())
    longest = min(settings.max_depth, _LONGEST)
    penalty = penalty if settings.prune and not settings.spends else _LEAST_PENALTY
    return Search(bins, penalty, longest, [], commonest, settings.min_cases)


def _revised(fresh: Search, old: Sequence[_Key]) -> Search | None:
    """The old rules with the changes that pay, or None if they stay far behind the fresh ones."""
    known = {each.condition: place for place, each in enumerate(fresh.cases.candidates)}
    rules = [
        fresh.rule(tuple(known[each] for each in test.conditions), label)
        for test, label in old
        if test and all(each in known for each in test.conditions)
    ]
    search = replace(fresh, rules=rules, default=old[-1][1], inertia=_INERTIA * fresh.penalty)
    search.revise()
    slack = _SLACK_PER_RULE * fresh.penalty * (len(fresh.rules) + 2)
    return search if search.cost() <= fresh.cost() + slack else None


def _finished(search: Search, cases: Dataset, settings: Settings, keeps_order: bool) -> Search:
    """Within the limits, and with no rule that its real cases contradict."""
    if settings.max_leaves and len(search.rules) >= settings.max_leaves:
        search.most = settings.max_leaves - 1
        # The rules that stay were made to work with those that go, so they are revised.
        search.revise()
    search.rules = search.rules if keeps_order else _grouped(search)
    while True:
        firsts = search.firsts(search.rules)[: len(cases)]
        totals = np.zeros((len(search.rules) + 1, len(cases.classes)))
        np.add.at(totals, (firsts, cases.labels), cases.weights)
        weak = [
            place
            for place, (rule, own) in enumerate(zip(search.rules, totals))
            if own[rule.label] < own.max() or own.sum() < max(settings.min_cases, 1e-9)
        ]
        if totals[-1, search.default] < totals[-1].max():
            search.default = int(totals[-1].argmax())
        if not weak and search.rules and search.rules[-1].label == search.default:
            weak = [len(search.rules) - 1]
        if not weak:
            return search
        del search.rules[weak[0]]


def _grouped(search: Search) -> list[Rule]:
    """Each rule joins the last of its label, unless that costs more than half a condition."""
    rules, cost = search.rules, search.cost()
    for place in range(len(rules)):
        rule = rules[place]
        at = 1 + max((i for i in range(place) if rules[i].label == rule.label), default=place - 1)
        if at < place:
            moved = [*rules[:at], rule, *rules[at:place], *rules[place + 1 :]]
            if (new := replace(search, rules=moved).cost()) <= cost + search.penalty / 2:
                rules, cost = moved, new
    return rules


def _chain(search: Search, problem: Problem, kept: dict[_Key, Node]) -> list[Node]:
    """The rules as nodes without tallies. One that stands keeps its leaf, and so its evidence."""

    def leaf(test: AllOf | None, label: int) -> Node:
        reported = UNANSWERED if isinstance(problem.objective, LogLoss) else NO_CASES
        return kept.get((test, label)) or Node(problem.cases.classes[label], NO_CASES, reported)

    nodes: list[Node] = []
    for rule in search.rules:
        test = AllOf(tuple(search.cases.candidates[each].condition for each in rule.body))
        children = len(nodes) + 1, len(nodes) + 2
        nodes += Node(None, NO_CASES, NO_CASES, test, children, 1), leaf(test, rule.label)
    return [*nodes, leaf(None, search.default)]
