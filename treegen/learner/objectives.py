"""What a tree is fitted to, and by which loss. `answers/` labels its leaves."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.data.dataset import Column, Dataset, Doubles, Rows
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import ENTROPY, LABEL, LOG_LOSS, MEAN, SQUARED_ERROR
from treegen.learner.kernel.matrix import Matrix, matrix_of
from treegen.learner.outliers import clip_outliers
from treegen.model.tree import Node, Tally

# Labels synthetic cases, given as columns by name: with a number each, or each class's chances.
Teacher = Callable[[Mapping[str, Column]], Any]
# What a leaf reports until it is given its score or number.
UNANSWERED = Tally({}, {})
_LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class ErrorCount:
    """A None among the answers stands for all other classes, and passes a record on.

    stakes  what an error costs on a case of each class, where they differ
    """

    answers: Sequence[str | None]
    stakes: tuple[float, ...] = ()

    def matrix(self, cases: Dataset) -> Matrix:
        """The cases with their targets and criterion, which decides a node's loss."""
        matrix = replace(matrix_of(cases), class_count=len(self.answers), criterion=ENTROPY)
        labels = np.array(list(map(self._code, cases.classes)), np.int32)[cases.labels]
        if self.stakes:
            stakes = np.array(self.stakes)[labels]
            weights = matrix.weights * stakes
            matrix = replace(matrix, weights=weights * effective_share(weights, stakes))
        return replace(matrix, labels=labels)

    def constant_loss(self, cases: Matrix) -> float:
        """The loss of one answer for all the cases."""
        return float(cases.weights.sum() - np.bincount(cases.labels, cases.weights).max())

    def leaf(self, tree: ArrayTree, node: int, tally: Tally, taught: ArrayTree | None) -> Node:
        return Node(self.answers[int(tree.nodes[node, LABEL])], tally, tally)

    def relabel(self, leaf: Node, cases: Matrix) -> Node:
        """An old leaf with one of today's answers, in place of a lost class or an abstention."""
        if leaf.label in self.answers:
            return leaf
        weights = np.array([leaf.reported.weights.get(name or "", 0) for name in self.answers])
        if weights.sum() and set(leaf.reported.weights).issubset(self.answers):
            return leaf._replace(label=self.answers[int((weights * (self.stakes or 1)).argmax())])
        commonest = self.answers[int(np.bincount(cases.labels, cases.weights).argmax())]
        return leaf._replace(label=commonest, reported=Tally({}, {}))

    def estimate(self, leaf: Node, cases: Matrix, rows: Rows) -> float:
        """What a leaf with these rows predicts, in the matrix's terms."""
        return self.answers.index(leaf.label)

    def losses(self, estimates: Any, cases: Matrix, rows: Rows) -> Doubles:
        """The loss on each row, whatever its weight."""
        wrong: Doubles = (estimates != cases.labels[rows]).astype(float)
        return wrong

    def taught(self, answers: Mapping[str, Any], cases: Dataset) -> Doubles:
        """A teacher's answers, as a column of votes for each class."""
        votes = np.zeros((len(next(iter(answers.values()))), len(self.answers)))
        for name, chances in answers.items():
            if name in self.answers or None in self.answers:
                votes[:, self._code(name)] += chances
        return votes * self.stakes if self.stakes else votes

    def _code(self, name: str) -> int:
        return self.answers.index(name if name in self.answers else None)


class _Averaging:
    """What the tasks share whose leaves estimate the mean of a target."""

    def relabel(self, leaf: Node, cases: Matrix) -> Node:
        return leaf

    def estimate(self, leaf: Node, cases: Matrix, rows: Rows) -> float:
        return float(np.average(cases.targets[rows], weights=cases.weights[rows]))


@dataclass(frozen=True)
class LogLoss(_Averaging):
    """The target is 1 for the positive class, and the loss is the log loss in bits.

    rate  the positive class's share of all the weight
    """

    positive: str
    negative: str
    rate: float

    def constant_loss(self, cases: Matrix) -> float:
        ones, weight = float((cases.weights * cases.targets).sum()), float(cases.weights.sum())
        return -sum(part * math.log2(part / weight) for part in (ones, weight - ones) if part > 0)

    def chance_loss(self, mean_loss: float) -> float:
        """What a leaf is expected to save by chance alone, on a column that tells nothing."""
        return 1 / math.log(4)

    def matrix(self, cases: Dataset) -> Matrix:
        targets = (cases.labels == cases.classes.index(self.positive)).astype(float)
        return replace(matrix_of(cases), class_count=2, criterion=LOG_LOSS, targets=targets)

    def leaf(self, tree: ArrayTree, node: int, tally: Tally, taught: ArrayTree | None) -> Node:
        """Its score for now is the teacher's opinion, if there was one."""
        score = float(taught.sums[node, MEAN]) if taught else None
        return Node(self.negative, tally, UNANSWERED, score=score)

    def losses(self, estimates: Any, cases: Matrix, rows: Rows) -> Doubles:
        chances, targets = np.clip(estimates, _LEAST_CHANCE, 1 - _LEAST_CHANCE), cases.targets[rows]
        bits: Doubles = -targets * np.log2(chances) - (1 - targets) * np.log2(1 - chances)
        return bits

    def taught(self, answers: Mapping[str, Any], cases: Dataset) -> Doubles:
        nothing = np.zeros(len(next(iter(answers.values()))))
        chances: Doubles = nothing + answers.get(self.positive, 0)
        return chances


@dataclass(frozen=True)
class SquaredError(_Averaging):
    """The target is standardised, and the loss is its squared error.

    For medians, the tree is fitted to the labels' ranks, which a long tail cannot pull.
    """

    by_median: bool

    def constant_loss(self, cases: Matrix) -> float:
        mean = np.average(cases.targets, weights=cases.weights)
        return float((cases.weights * (cases.targets - mean) ** 2).sum())

    def chance_loss(self, mean_loss: float) -> float:
        return max(mean_loss, 1e-9)

    def matrix(self, cases: Dataset) -> Matrix:
        targets = self.taught(cases.targets, cases)
        return replace(matrix_of(cases), class_count=2, criterion=SQUARED_ERROR, targets=targets)

    def leaf(self, tree: ArrayTree, node: int, tally: Tally, taught: ArrayTree | None) -> Node:
        """It has no answer yet, and so nothing to report."""
        return Node("", tally, UNANSWERED)

    def losses(self, estimates: Any, cases: Matrix, rows: Rows) -> Doubles:
        squares: Doubles = (estimates - cases.targets[rows]) ** 2
        return squares

    def taught(self, answers: Any, cases: Dataset) -> Doubles:
        assert cases.targets is not None
        targets = self._fitted(cases.targets, cases)
        mean = np.average(targets, weights=cases.weights)
        deviation = np.average((targets - mean) ** 2, weights=cases.weights) ** 0.5
        own = targets if answers is cases.targets else self._fitted(np.array(answers, float), cases)
        values: Doubles = (own - mean) / (deviation if np.ptp(targets) and deviation else np.inf)
        return values

    def _fitted(self, numbers: Doubles, cases: Dataset) -> Doubles:
        assert cases.targets is not None
        if not self.by_median:
            return clip_outliers(numbers, cases)
        levels, codes = np.unique(cases.targets, return_inverse=True)
        weights = np.bincount(codes, cases.weights)
        ranks: Doubles = np.interp(numbers, levels, np.cumsum(weights) - weights / 2)
        return ranks


Objective = ErrorCount | LogLoss | SquaredError


def effective_share(weights: Doubles, factors: Doubles) -> float:
    """The cases that a unit of these weights is worth, once the factors are in them.

    One case that counts thirty times is still one case: Kish's effective sample size.
    """
    return float(weights.sum() / (weights * factors).sum())
