"""The pinned rules as a model's first tree, with the evidence of their own cases."""

from dataclasses import replace

import numpy as np

from treegen.data.dataset import Dataset
from treegen.errors import OptionError
from treegen.learner.answers.evidence import with_leaves
from treegen.learner.answers.numbers import number_tally
from treegen.learner.answers.scores import scored
from treegen.learner.objectives import UNANSWERED, LogLoss, Objective, SquaredError
from treegen.learner.routing import arrivals
from treegen.learner.update.mutable_tree import tallied
from treegen.model.model import Model
from treegen.model.tree import AllOf, Node, Tally, Tree


def pinned_tree(cases: Dataset, objective: Objective, old: Model | None) -> Tree:
    """A pin that the old model has too keeps its score and counts, while its evidence stands."""
    earlier = zip(old.policy.pins, old.trees[0][1::2]) if old else ()
    known = {(pin.conditions, pin.label): leaf for pin, leaf in earlier}
    none, nodes = Tally({}, {}), list[Node]()
    for pin in cases.policy.pins:
        children = len(nodes) + 1, len(nodes) + 2
        nodes.append(Node(None, none, none, AllOf(pin.conditions), children, fallback=1))
        leaf = Node(pin.label, none, UNANSWERED if isinstance(objective, LogLoss) else none)
        nodes.append(known.get((pin.conditions, pin.label), leaf))
    passing = old.trees[0][-1] if old and old.policy.pins else Node(None, none, none)
    tree = tallied([*nodes, passing], 0, cases)
    if isinstance(objective, SquaredError):
        return _with_errors(tree, cases)
    return scored(tree, objective) if isinstance(objective, LogLoss) else tree


def _with_errors(tree: Tree, cases: Dataset) -> Tree:
    reached = dict(arrivals(tree, cases.column_named, np.arange(len(cases))))

    def counted(position: int, leaf: Node) -> Node:
        if leaf.label is None or (rows := reached.get(position)) is None:
            return leaf
        tally = number_tally(float(leaf.label), cases, rows)
        return leaf._replace(tally=tally, reported=leaf.reported if leaf.reported.total else tally)

    return with_leaves(tree, counted, cases.classes)


def unpinned(cases: Dataset, pinned: Tree) -> Dataset:
    """The cases that the pins leave to the learner."""
    reached = dict(arrivals(pinned, cases.column_named, np.arange(len(cases))))
    if (rows := reached.get(len(pinned) - 1)) is None:
        raise OptionError(
            "The pinned rules take every case, which leaves none to learn from. Narrow a pin."
        )
    return replace(cases.take(rows), pinned=pinned)
