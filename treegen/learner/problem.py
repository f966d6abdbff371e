"""What one tree is learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from treegen.data.dataset import Column, Dataset, Doubles, Rows, TextColumn
from treegen.learner.growth import Growth
from treegen.learner.matrix import Matrix, matrix_of
from treegen.learner.settings import Settings
from treegen.learner.sketch import Sketch
from treegen.learner.walk import Pessimist


@dataclass(frozen=True, eq=False)
class Problem:
    """
    cases     the training cases, with their own classes
    answers   what a leaf says for each class of the matrices; None passes a record on
    real      the same cases, labelled by those answers
    practice  the cases to grow on: `real` itself, or that and its blends
    grown     the trees grown on those so far, which other limits on size can share
    """

    cases: Dataset
    answers: Sequence[str | None]
    real: Matrix
    practice: Matrix
    grown: dict[Growth, Sketch] = field(default_factory=dict, init=False)

    @property
    def has_blends(self) -> bool:
        return self.practice is not self.real

    def is_like(self, other: "Problem") -> bool:
        return self.cases is other.cases and self.answers == other.answers

    def confidence(self, settings: Settings) -> float:
        """Errors counted on real cases flatter a leaf. Those counted on blends hardly do."""
        return 1 if self.has_blends else settings.confidence

    def expected_errors(self, sums: Doubles, settings: Settings) -> Doubles:
        """The errors on new cases of leaves with these weights and errors on the practice cases."""
        pessimist = Pessimist(self.confidence(settings))
        return np.array([pessimist.errors(*row) for row in sums.tolist()])

    def practice_columns(self) -> dict[str, Column]:
        return {
            column.feature.name: (
                column
                if isinstance(column, TextColumn)
                else replace(column, codes=self.practice.codes[slot])
            )
            for column, slot in zip(self.cases.columns, self.practice.slots)
        }

    def take(self, real_rows: Rows, practice_rows: Rows) -> "Problem":
        real = self.real.take(real_rows)
        practice = self.practice.take(practice_rows) if self.has_blends else real
        return replace(self, cases=self.cases.take(real_rows), real=real, practice=practice)


def problem_of(cases: Dataset, answers: Sequence[str | None]) -> Problem:
    """A None among the answers stands for all the classes that are not."""
    codes = {answer: code for code, answer in enumerate(answers)}
    labels = np.array([codes.get(name, codes.get(None)) for name in cases.classes], np.int32)
    real = replace(matrix_of(cases), class_count=len(answers), labels=labels[cases.labels])
    return Problem(cases, answers, real, real)
