"""The algorithms, by name."""

from collections.abc import Callable
from typing import NamedTuple

from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.trees import classic
from treegen.learner.trees.assemble import FittedTree
from treegen.learner.trees.compact import algorithm as compact
from treegen.learner.trees.compact.evidence import with_evidence


class Algorithm(NamedTuple):
    """`prepare` runs once for a tree; an update then fits many parts of its result."""

    fit: Callable[[Problem, Settings], FittedTree]
    prepare: Callable[[Problem, Settings], Problem] = lambda problem, _: problem


ALGORITHMS = {
    "compact": Algorithm(compact.compact, with_evidence),
    "c45": Algorithm(classic.c45),
    "id3": Algorithm(classic.id3),
}
