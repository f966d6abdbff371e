"""A tree that starts with the columns of `test_first`, in their order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen import progress
from treegen.data.dataset import Column, Dataset, Rows
from treegen.errors import OptionError
from treegen.learner.growing import grow_tree
from treegen.learner.kernel.constants import BEST_BRANCH
from treegen.learner.kernel.grow import grow
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.objectives import LogLoss, Objective
from treegen.learner.problem import Problem, problem_of
from treegen.learner.routing import arrivals
from treegen.learner.settings import Settings
from treegen.learner.trees.assemble import FittedTree, assemble
from treegen.learner.trees.thresholds import short_thresholds
from treegen.learner.update.mutable_tree import MutableTree, add_tree, tallied
from treegen.model.tree import Tree, features_of, leaf_depths
from treegen.prose import quoted

# Learns a tree, or updates the old one that it is given. It may add synthetic cases to the problem.
Shape = Callable[[Problem, Settings, Tree], tuple[Tree, Problem]]


class _End(NamedTuple):
    """A leaf of the top so far, the old tree under it, and the listed columns that it passed over."""

    position: int
    depth: int
    old: Tree
    skipped: tuple[str, ...] = ()


def in_order(shape: Shape, problem: Problem, settings: Settings, old: Tree) -> Tree:
    """Each listed column divides every part so far, and then each part is learned by itself."""
    cases = problem.cases
    nodes, ends = _top(problem, settings, old)
    reached, spare = _reached(nodes, cases), settings.max_leaves
    for place, end in enumerate(ends):
        columns = [c for c in cases.columns if not any(_is_of(c, name) for name in end.skipped)]
        tree: Tree = (nodes[end.position],)
        if end.position in reached and columns:
            room = _room(settings, end, spare and spare // (len(ends) - place))
            with progress.heard_by(None):
                tree, _ = shape(_part(problem, reached[end.position], columns), room, end.old)
            nodes[end.position] = nodes[add_tree(nodes, tree)]
        spare = spare and spare - sum(not node.test for node in tree)
    return tallied(nodes, 0, cases)


def _top(problem: Problem, settings: Settings, old: Tree) -> tuple[MutableTree, list[_End]]:
    cases, order, limit = problem.cases, problem.cases.policy.test_first, settings.max_leaves
    nodes = list(_divided(problem, order[0], replace(settings, max_depth=0)))
    ends = [_End(0, 0, old)]
    for name in order:
        reached, waiting, ends = _reached(nodes, cases), ends[::-1], []
        while waiting:
            end = waiting.pop()
            spare = limit and limit - len(ends) - len(waiting)
            has_room = spare != 1 and end.depth < settings.max_depth
            top, below = _top_of(end.old, name, cases)
            if len(top) < 2 and has_room and end.position in reached:
                part = _part(problem, reached[end.position], cases.columns)
                top, below = _divided(part, name, _room(settings, end, spare)), {}
            if len(top) > 1:
                root = add_tree(nodes, top)
                nodes[end.position] = nodes[root]
                for leaf, depth in leaf_depths(top).items():
                    under = below.get(leaf, end.old)
                    ends.append(_End(root + leaf, end.depth + depth, under, end.skipped))
            elif name == order[0] and has_room:
                raise OptionError(
                    f"test_first names {quoted(name)}, but no test of it tells the cases apart. "
                    "Take it out of the policy."
                )
            else:
                ends.append(end._replace(skipped=(*end.skipped, name)))
    return nodes, ends


def _room(settings: Settings, end: _End, leaves: int | None) -> Settings:
    limit = None if settings.max_leaves is None else max(1, leaves or 1)
    return replace(settings, max_depth=settings.max_depth - end.depth, max_leaves=limit)


def _is_of(column: Column, name: str) -> bool:
    return name in (column.feature.name, *column.feature.columns)


def _reached(nodes: MutableTree, cases: Dataset) -> dict[int, Rows]:
    return dict(arrivals(nodes, cases.column_named, np.arange(len(cases))))


def _part(whole: Problem, rows: Rows, columns: Sequence[Column]) -> Problem:
    cases, objective = replace(whole.cases, columns=tuple(columns)).take(rows), whole.objective
    return problem_of(cases, _task_for(objective, cases), whole.teacher)


def _task_for(objective: Objective, cases: Dataset) -> Objective:
    if not isinstance(objective, LogLoss):
        return objective
    is_positive = cases.labels == cases.classes.index(objective.positive)
    return replace(objective, rate=float(np.average(is_positive, weights=cases.weights)))


def _divided(problem: Problem, name: str, settings: Settings) -> Tree:
    """The best tree of that column alone or, where that is one leaf, its best single test."""
    columns = [column for column in problem.cases.columns if _is_of(column, name)]
    alone = _part(problem, np.arange(len(problem.cases)), columns)
    tree = grow_tree(alone, settings).tree
    if len(tree) > 1 or not settings.max_depth:
        return tree
    # A test that changes no label yet may still matter to the tests below it.
    once = grow(alone.real, Parameters(BEST_BRANCH, False, settings.min_cases, 1, value_sets=True))
    return assemble(FittedTree(once, short_thresholds(once, alone.real), lambda: once), alone)


def _top_of(old: Tree, name: str, cases: Dataset) -> tuple[Tree, dict[int, Tree]]:
    """The old tree's first tests, while they are of that column, and what lay under each end."""
    own = {column.feature.name for column in cases.columns if _is_of(column, name)}
    top, below, waiting = [], {}, [0] if old else []
    for position in waiting:
        node = old[position]
        if node.test and own.issuperset(features_of(node.test)):
            children = tuple(range(len(waiting), len(waiting) + len(node.children)))
            top.append(node._replace(children=children))
            waiting += node.children
        else:
            below[len(top)] = subtree = _subtree(old, position)
            top.append(next(each for each in subtree if not each.test))
    return tuple(top), below


def _subtree(tree: Tree, root: int) -> Tree:
    nodes, waiting = [], [root]
    for position in waiting:
        children = tree[position].children
        nodes.append(
            tree[position]._replace(
                children=tuple(range(len(waiting), len(waiting) + len(children)))
            )
        )
        waiting += children
    return tuple(nodes)
