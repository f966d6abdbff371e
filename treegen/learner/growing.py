"""From a problem to the tests of a tree or a list, afresh or by updating an old one."""

from collections.abc import Mapping
from typing import NamedTuple

from treegen.learner.lists.algorithm import rule_list
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.trees.algorithms import ALGORITHMS
from treegen.learner.trees.assemble import FittedTree, assemble
from treegen.learner.update.subtrees import updated_tree
from treegen.model.schema import Feature
from treegen.model.tree import Tree


class Grown(NamedTuple):
    """`problem` has any synthetic cases that were made. A list has no `fit`."""

    tree: Tree
    problem: Problem
    fit: FittedTree | None = None


def grow_tree(
    problem: Problem, settings: Settings, old: Tree = (), schema: Mapping[str, Feature] = {}
) -> Grown:
    """`schema` is the old tree's."""
    if settings.algorithm == "list":
        return Grown(rule_list(problem, settings, old), problem)
    algorithm = ALGORITHMS[settings.algorithm]
    problem = problem if problem.trials else algorithm.prepare(problem, settings)
    fit = algorithm.fit(problem, settings)
    tree = updated_tree(old, schema, problem, settings, fit) if old else assemble(fit, problem)
    return Grown(tree, problem, fit)
