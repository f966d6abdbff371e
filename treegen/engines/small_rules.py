"""Small, sure rules that the tree misses, because a sample or its pruning cannot see them.

Their few cases may lie under any number of leaves. So for each class, a tree is grown that tells
the cases that are missed from those of other classes, and its pure leaves become candidates. All
the rows then judge each one. Where it holds enough missed cases among too many others, its rows
are fetched and it is narrowed. Those that prove sure are asked ahead of the tree.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen import progress
from treegen.data.block import concatenate
from treegen.data.canonical import CanonicalOrder
from treegen.data.dataset import Codes, Dataset, Doubles, Rows, TextColumn
from treegen.data.records import read_records
from treegen.data.sources import Blocks
from treegen.engines.counting import Counter, RowGroup, cells_by_leaf, path_of, tally_of
from treegen.engines.drivers import values
from treegen.engines.population import PRIORITIES
from treegen.engines.sampling import real_weights
from treegen.learner.objectives import UNANSWERED, ErrorCount
from treegen.learner.problem import problem_of
from treegen.learner.routing import answering_leaves, arrivals, meeting
from treegen.learner.settings import settings_of
from treegen.learner.task_options import with_two_classes
from treegen.learner.trees.algorithms import ALGORITHMS
from treegen.learner.trees.assemble import assemble
from treegen.model.conditions import Categories, Numbers, Simple, within
from treegen.model.model import Model
from treegen.model.recipe import LearnOptions
from treegen.model.schema import Feature
from treegen.model.tree import AllOf, Node, Tree, branch_conditions

# A rule is sure if it is right on this share of the rows whose answer it changes.
_SURE = 0.8
# Each of its conditions must save this share of the tree's errors, and at least so many.
_LEAST_SHARE, _LEAST_ERRORS = 5e-5, 5
# A rule is narrowed while it has more than this share of other classes.
_STRAYS = 0.02
_ROUNDS, _MOST_CLASSES, _MOST_RULES = 2, 8, 12
_MOST_MISSED, _MOST_OTHERS = 100_000, 200_000
# So few sampled rows of other classes are too few to narrow a rule by, so they do not count.
_TOO_FEW = 10
_GROWING = replace(settings_of(LearnOptions()), leaf_penalty=4, max_depth=8)


class _Rule(NamedTuple):
    conditions: tuple[Simple, ...]
    code: int


def with_small_rules(model: Model, counter: Counter) -> tuple[Model, list[RowGroup]]:
    """The model with those that hold, and its counts."""
    cases = counter.cases
    rules, least = _candidates(model, cases) if _may_add_rules(model) else ([], 0.0)
    if not rules:
        return model, counter.cells(model)
    sure: list[_Rule] = []
    for is_last in [False] * _ROUNDS + [True]:
        cells = counter.cells(model, _chain(rules, (Node(None, UNANSWERED, UNANSWERED),), ""))
        judged = list(zip(rules, _effects(model, cells, rules)))
        sure = [r for r, (fixed, broken, _) in judged if _is_worth(r, fixed, broken, least)]
        loose = [
            place
            for place, (rule, (fixed, _, others)) in enumerate(judged)
            if _is_worth(rule, fixed, 0, least) and others > _STRAYS * fixed
        ]
        if is_last or not loose:
            break
        narrowed = _narrowed(model, counter, rules, loose, cells)
        if not narrowed:
            break
        kept = [narrowed.get(i, r) for i, r in enumerate(rules) if i in narrowed or r in sure]
        rules = list(dict.fromkeys(kept))
    if not sure:
        return model, cells
    tree = _chain(sure, model.trees[-1], cases.classes[0])
    model = replace(model, trees=(*model.trees[:-1], tree))
    return model, counter.cells(model)


def _may_add_rules(model: Model) -> bool:
    """Not where the user has chosen the size, the order of the tests, or what an error costs."""
    learning, policy = model.recipe.learning, model.policy
    return (
        bool(model.classes)
        and learning.algorithm == "compact"
        and learning.max_depth is None
        and not (learning.max_leaves or learning.leaves or learning.cascade)
        and not (learning.class_weight or learning.costs)
        and not (policy.test_first or policy.cuts or policy.rising or policy.falling)
    )


def _is_worth(rule: _Rule, fixed: float, broken: float, least: float) -> bool:
    return fixed >= _SURE * (fixed + broken) and fixed - broken >= least * len(rule.conditions)


def _candidates(model: Model, cases: Dataset) -> tuple[list[_Rule], float]:
    """The rules that the sample suggests, and the weight of errors that a condition must save."""
    weights, given = real_weights(cases), np.full(len(cases), -1, np.int32)
    for index, _, rows in answering_leaves(model, cases.column_named, len(cases)):
        if index == len(model.trees) - 1:
            given[rows] = np.bincount(cases.labels[rows], weights[rows]).argmax()
    is_missed = (given >= 0) & (given != cases.labels)
    typical = float(np.median(weights / _stands_for(cases, weights)))
    least = max(_LEAST_SHARE * weights[is_missed].sum(), _LEAST_ERRORS * typical)
    least = max(least, model.recipe.learning.min_cases or 0)
    usable = replace(
        cases,
        columns=tuple(
            column
            for column in cases.columns
            if not isinstance(column, TextColumn)
            and {column.feature.name, *column.feature.columns}.isdisjoint(model.policy.never_test)
        ),
    )
    found: list[tuple[float, _Rule]] = []
    totals = np.bincount(cases.labels, weights)
    for code in np.argsort(totals, kind="stable")[:_MOST_CLASSES].tolist():
        progress.report("Looking for small rules")
        missed = np.flatnonzero(is_missed & (cases.labels == code))
        others = np.flatnonzero((given >= 0) & (cases.labels != code))
        if weights[missed].sum() >= least and len(others) and usable.columns:
            found += _suggested(usable, code, missed, others, weights, least)
    found.sort(key=lambda each: -each[0])
    return list(dict.fromkeys(rule for _, rule in found))[:_MOST_RULES], float(least)


def _stands_for(cases: Dataset, weights: Doubles) -> float:
    """The most rows that a sampled row stands for."""
    return float((weights / cases.weights).max())


def _suggested(
    cases: Dataset, code: int, missed: Rows, others: Rows, weights: Doubles, least: float
) -> Iterator[tuple[float, _Rule]]:
    columns = cases.column_named
    # The forgiven weight is none where the other classes are sampled as well as this one.
    forgiven = _TOO_FEW * max(0.0, float(weights[others].mean() - weights[missed].mean()))

    def weighed(conditions: Sequence[Simple]) -> tuple[float, float]:
        inside = [missed, others]
        for condition in conditions:
            inside = [rows[meeting(condition, columns, rows)] for rows in inside]
        return float(weights[inside[0]].sum()), float(weights[inside[1]].sum())

    # Prepared cases are in an order as good as random.
    tree, paths = _grown(cases, missed[:_MOST_MISSED], others[:_MOST_OTHERS])
    fixed, broken = (
        {leaf: float(weights[own].sum()) for leaf, own in arrivals(tree, columns, rows)}
        for rows in (missed, others)
    )
    promising = [
        leaf
        for leaf, path in paths.items()
        if _is_worth(_Rule(path, code), fixed[leaf], max(0, broken.get(leaf, 0) - forgiven), least)
    ]
    for leaf in sorted(promising, key=lambda leaf: -fixed[leaf])[:_MOST_RULES]:
        conditions, (good, bad) = paths[leaf], weighed(paths[leaf])
        for condition in paths[leaf]:
            if fewer := tuple(each for each in conditions if each != condition):
                more_good, more_bad = weighed(fewer)
                if more_good - more_bad >= good - bad:
                    conditions, good, bad = fewer, more_good, more_bad
        yield good, _Rule(conditions, code)


def _grown(
    cases: Dataset, sought: Rows, others: Rows, known: Sequence[Simple] = ()
) -> tuple[Tree, dict[int, tuple[Simple, ...]]]:
    """A tree that tells these rows apart, and the conditions of each leaf of the sought ones."""
    labels: Codes = np.repeat(np.array([1, 0], np.int32), [len(sought), len(others)])
    part = cases.take(np.concatenate([sought, others]))
    part = replace(part, classes=("no", "yes"), labels=labels, weights=np.ones(len(labels)))
    problem = problem_of(replace(part, weight_scale=1), ErrorCount(part.classes))
    with progress.heard_by(None):
        tree = assemble(ALGORITHMS["compact"].fit(problem, _GROWING), problem)
    features = {name: column.feature for name, column in cases.column_named.items()}
    regions: dict[int, dict[Hashable, Any]] = {0: {each.key: each for each in known}}
    for position, node in enumerate(tree):
        region = regions[position]
        for child, condition in zip(node.children, branch_conditions(node, features)):
            regions[child] = region | {condition.key: within(region, condition)}
    leaves = (position for position, node in enumerate(tree) if position and node.label == "yes")
    return tree, {leaf: tuple(map(_plain, regions[leaf].values())) for leaf in leaves}


def _plain(condition: Simple) -> Simple:
    """In a conjunction, named values and a range with two bounds do not hold "missing"."""
    if isinstance(condition, Numbers) and condition.has_numbers:
        is_bounded = math.isfinite(condition.above) and math.isfinite(condition.at_most)
        return replace(condition, missing=False) if is_bounded else condition
    if isinstance(condition, Categories) and condition.values and not condition.others:
        return replace(condition, missing=False)
    return condition


def _chain(rules: Sequence[_Rule], rest: Tree, label: str) -> Tree:
    """Rule i has the leaf 2i + 1, with any label for now."""
    nodes = []
    for place, rule in enumerate(rules):
        children = 2 * place + 1, 2 * place + 2
        nodes.append(Node(None, rest[0].tally, UNANSWERED, AllOf(rule.conditions), children, 1))
        nodes.append(Node(label, UNANSWERED, UNANSWERED))
    shift = len(nodes)
    return (*nodes, *(n._replace(children=tuple(c + shift for c in n.children)) for n in rest))


def _effects(model: Model, cells: Sequence[RowGroup], rules: Sequence[_Rule]) -> list[list[float]]:
    """For each rule, the weight that it puts right, that it puts wrong, and of other classes."""
    given = {}
    for leaf, own in cells_by_leaf(model, cells).items():
        weights = tally_of(own).weights
        commonest = max(weights, key=weights.__getitem__)
        given[leaf] = next(cell.key for cell in own if commonest in cell.tally.weights)
    effects = [[0.0, 0.0, 0.0] for _ in rules]
    for cell in cells:
        place, is_rule = divmod(cell.places[-1], 2)
        *_, leaf = path_of(model, cell.places)
        if is_rule and leaf[0] == len(model.trees) - 1:
            is_own, was_right = cell.key == rules[place].code, cell.key == given[leaf]
            for which, holds in enumerate((is_own > was_right, was_right > is_own, not is_own)):
                effects[place][which] += cell.tally.weight * holds
    return effects


def _narrowed(
    model: Model,
    counter: Counter,
    rules: Sequence[_Rule],
    loose: Sequence[int],
    cells: Sequence[RowGroup],
) -> dict[int, _Rule]:
    """The best part of each loose rule, by its place, from a new sample of its own rows."""
    progress.report("Fetching the rows of small rules")
    features = [
        feature
        for feature in model.features
        if feature.kind != "text"
        and {feature.name, *feature.columns}.isdisjoint(model.policy.never_test)
    ]
    cases, places = _fetched(model, counter, features, rules, loose, cells)
    narrowed = {}
    for place in loose:
        rule, inside = rules[place], places == place
        is_own = cases.labels == rule.code
        own, others = np.flatnonzero(inside & is_own), np.flatnonzero(inside & ~is_own)
        if not (len(own) and len(others)):
            continue
        tree, paths = _grown(cases, own, others, rule.conditions)
        known = [leaf for leaf, path in paths.items() if _is_known(path, model.feature_named)]
        if known:
            best = max(known, key=lambda leaf: tree[leaf].tally.cases["yes"])
            narrowed[place] = _Rule(paths[best], rule.code)
    return narrowed


def _is_known(conditions: Sequence[Simple], features: Mapping[str, Feature]) -> bool:
    """The fetched rows may have values that the model lacks."""
    named = (each for each in conditions if isinstance(each, Categories))
    return all(each.values <= features[each.feature].codes.keys() for each in named)


def _fetched(
    model: Model,
    counter: Counter,
    features: Sequence[Feature],
    rules: Sequence[_Rule],
    loose: Sequence[int],
    cells: Sequence[RowGroup],
) -> tuple[Dataset, Doubles]:
    """As many rows from each class of each loose rule, in canonical order, and their rules."""
    population, classes = counter.sample.population, counter.sample.classes
    table, sizes = population.table, defaultdict[tuple[int, int], int](int)
    for cell in cells:
        if cell.places[-1] % 2 and cell.places[-1] // 2 in loose:
            sizes[cell.places[-1], cell.key] += cell.tally.size
    codes = np.arange(len(classes), dtype=np.int32)
    each = Dataset(model.label, classes, codes, np.ones(len(codes)), ())
    merged = with_two_classes(each, model.recipe.learning).labels.tolist()
    quota = population.size / 2 / len(sizes)
    limits = [
        (leaf, code, key, math.ceil(min(1, quota / size) * PRIORITIES))
        for (leaf, key), size in sizes.items()
        for code in codes.tolist()
        if merged[code] == key
    ]
    chain = _chain(rules, (Node(None, UNANSWERED, UNANSWERED),), "")
    names = list(population.headers)
    routed = counter.routed(model, [chain], [*map(table.column, names), population.row_hash])
    rows = (
        f"(SELECT r.*, r.c{len(names)} AS h FROM {routed}) AS r "
        f"JOIN {values('v', 'leaf, k, code, most', limits)} ON r.p0 = v.leaf AND r.k = v.k"
    )
    columns = {name: f"r.c{i}" for i, name in enumerate(names)}
    columns |= {"treegen leaf": "v.leaf", "treegen class": "v.code"}
    block = concatenate(list(table.blocks(population.drawn(rows, "v.most", columns), True)))
    (batch,) = read_records(Blocks([block]), features, table.database.reading)
    leaves, labels = (np.asarray(block.columns[name].cells) for name in list(columns)[-2:])
    fetched = Dataset(
        model.label,
        counter.cases.classes,
        labels.astype(np.int32),
        np.ones(len(block)),
        tuple(batch.columns[feature.name] for feature in features),
    )
    order = CanonicalOrder(fetched)
    return replace(fetched, columns=tuple(order.columns)).take(order.rows), leaves[order.rows] // 2
