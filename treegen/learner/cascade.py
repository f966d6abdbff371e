"""The trees that a model needs: one for all the classes, or a cascade."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from treegen.data.dataset import Dataset
from treegen.learner.objectives import ErrorCount, Teacher
from treegen.learner.problem import Problem, problem_of
from treegen.learner.routing import arrivals
from treegen.learner.settings import Settings, settings_of
from treegen.learner.task_options import objective_of
from treegen.learner.trees.assemble import leaf_tallies
from treegen.model.recipe import LearnOptions
from treegen.model.tree import Node, Tree


def trees_of(
    cases: Dataset,
    options: LearnOptions,
    learn_tree: Callable[[Problem, Settings], Tree],
    old_order: Sequence[str] = (),
    teacher: Teacher | None = None,
) -> list[Tree]:
    """A cascade asks the rarest class first, or keeps to `old_order` and asks new ones first."""
    settings = settings_of(options)
    settings = replace(settings, min_cases=settings.min_cases * cases.weight_scale)
    if not options.cascade:
        return [learn_tree(problem_of(cases, objective_of(cases, options), teacher), settings)]
    counts = dict(zip(cases.classes, np.bincount(cases.labels).tolist()))
    places = {name: place for place, name in enumerate(old_order)}
    present = [name for name, count in counts.items() if count]
    *rare, default = sorted(present, key=lambda name: (places.get(name, -1), counts[name]))
    trees = []
    spare_rules = (settings.max_leaves or 1) - 1
    for index, label in enumerate(rare):
        # One more leaf than its share of the rules, since one at least passes cases on.
        limit = settings.max_leaves and spare_rules // (len(rare) - index) + 1
        problem = problem_of(cases, ErrorCount((None, label)), teacher)
        tree = learn_tree(problem, replace(settings, max_leaves=limit))
        reached = arrivals(tree, cases.column_named, np.arange(len(cases)))
        passed = [rows for leaf, rows in reached if tree[leaf].label is None]
        rules = sum(node.label is not None for node in tree)
        if passed and rules:
            trees.append(tree)
            cases = cases.take(np.sort(np.concatenate(passed)))
            spare_rules = max(0, spare_rules - rules)
    tally = leaf_tallies(np.zeros(len(cases), np.int32), cases)[0]
    return [*trees, (Node(default, tally, tally),)]
