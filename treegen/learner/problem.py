"""The input for learning one tree: its cases, its task and any synthetic cases."""

from dataclasses import dataclass, field, replace

import numpy as np

from treegen.data.dataset import Column, Dataset, Doubles, Rows, TextColumn
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import LOSS, WEIGHT
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.pruner import ErrorBound
from treegen.learner.objectives import Objective, Teacher
from treegen.learner.settings import Settings


@dataclass(frozen=True, eq=False)
class Problem:
    """
    cases      the training cases, with their own classes
    real       the same cases, with the task's targets
    augmented  the cases to grow on: `real` itself, or that and synthetic cases
    whole_weight  that of all the real cases, of which an update takes parts
    teacher    what labels the synthetic cases, in place of the learner's own
    grown      the trees grown on those so far, which other limits on size can share
    """

    cases: Dataset
    objective: Objective
    real: Matrix
    augmented: Matrix
    whole_weight: float
    teacher: Teacher | None = None
    grown: dict[Parameters, ArrayTree] = field(default_factory=dict, init=False)

    @property
    def is_augmented(self) -> bool:
        return self.augmented is not self.real

    def is_like(self, other: "Problem") -> bool:
        return self.cases is other.cases and self.objective == other.objective

    def bound(self, settings: Settings) -> ErrorBound:
        """A loss on real cases is optimistic. One on synthetic cases hardly is."""
        return self.objective.bound(
            1 if self.is_augmented or settings.spends else settings.confidence
        )

    def expected_losses(self, sums: Doubles, settings: Settings) -> Doubles:
        """The loss on new cases of leaves with these sums on the augmented cases."""
        bound = self.bound(settings)
        return np.array([bound.errors(*row) for row in sums[:, [WEIGHT, LOSS]].tolist()])

    def augmented_columns(self) -> dict[str, Column]:
        return self.columns_of(self.augmented)

    def columns_of(self, matrix: Matrix) -> dict[str, Column]:
        return {
            column.feature.name: (
                column
                if isinstance(column, TextColumn)
                else replace(column, codes=matrix.codes[slot])
            )
            for column, slot in zip(self.cases.columns, matrix.slots)
        }

    def take(self, real_rows: Rows, augmented_rows: Rows) -> "Problem":
        real = self.real.take(real_rows)
        augmented = self.augmented.take(augmented_rows) if self.is_augmented else real
        return replace(self, cases=self.cases.take(real_rows), real=real, augmented=augmented)


def problem_of(cases: Dataset, objective: Objective, teacher: Teacher | None = None) -> Problem:
    real = objective.matrix(cases)
    return Problem(cases, objective, real, real, float(real.weights.sum()), teacher)
