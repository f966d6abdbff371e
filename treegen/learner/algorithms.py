"""The algorithms, by name."""

from collections.abc import Callable
from typing import NamedTuple

from treegen.learner import classic, compact
from treegen.learner.fit import Fit
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings


class Algorithm(NamedTuple):
    """`with_practice` runs once for a tree; an update then fits many parts of its result."""

    fit: Callable[[Problem, Settings], Fit]
    with_practice: Callable[[Problem, Settings], Problem] = lambda problem, _: problem


ALGORITHMS = {
    "compact": Algorithm(compact.compact, compact.with_practice),
    "c45": Algorithm(classic.c45),
    "id3": Algorithm(classic.id3),
}
