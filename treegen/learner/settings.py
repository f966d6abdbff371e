"""Learning options, with each algorithm's defaults filled in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen import limits
from treegen.data.dataset import Dataset, Doubles
from treegen.data.names import match_names
from treegen.errors import DataError
from treegen.learner.objectives import effective_share
from treegen.learner.task_options import class_named
from treegen.model.recipe import LearnOptions

DEFAULT_CONFIDENCE = 0.25
# Below this total, classes would tie; above it, the criterion's cube of a weight would overflow.
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-6, 1e100


@dataclass(frozen=True)
class Settings:
    """
    options       as they were given
    spends        whether `max_leaves` is also the size to aim for
    leaf_penalty  the whole tree's, when an update regrows part of it
    """

    algorithm: str
    criterion: str | None
    confidence: float
    min_cases: float
    prune: bool
    max_depth: int
    max_leaves: int | None
    options: LearnOptions
    spends: bool = False
    leaf_penalty: float | None = None

    def by_ratio(self, default: bool) -> bool:
        return self.criterion == "gain-ratio" if self.criterion else default


def settings_of(options: LearnOptions) -> Settings:
    is_c45, is_id3 = options.algorithm == "c45", options.algorithm == "id3"
    return Settings(
        algorithm=options.algorithm,
        criterion=options.criterion,
        confidence=options.confidence or DEFAULT_CONFIDENCE,
        min_cases=options.min_cases or (2 if is_c45 else 0),
        prune=not is_id3 if options.prune is None else options.prune,
        max_depth=limits.TREE_DEPTH if options.max_depth is None else options.max_depth,
        max_leaves=min(filter(None, (options.max_leaves, options.leaves)), default=None),
        options=options,
        spends=options.leaves is not None,
    )


def weighted(cases: Dataset, options: LearnOptions) -> Dataset:
    """The cases with class weights applied."""
    with np.errstate(all="ignore"):
        factors = _class_factors(cases, options.class_weight)[cases.labels]
        weights = cases.weights * factors
        total = weights.sum()
        scale = cases.weight_scale * (
            1 if options.is_classic else effective_share(weights, factors)
        )
        if not _LEAST_WEIGHT <= total * scale <= _MOST_WEIGHT:
            raise DataError(
                "The weights are too large or too small to learn from. They must add up to "
                f"between {_LEAST_WEIGHT:g} and {_MOST_WEIGHT:g}, class weights included. A weight "
                "of 1 counts as one case: rescale them, or use --relative-weight."
            )
    return replace(cases, weights=weights, weight_scale=float(scale))


def _class_factors(dataset: Dataset, class_weight: str | Mapping[str, float] | None) -> Doubles:
    """What the weights of each class's cases are multiplied by."""
    if isinstance(class_weight, str):
        totals = np.bincount(dataset.labels, dataset.weights, len(dataset.classes))
        share = totals.sum() / np.count_nonzero(totals)
        balanced: Doubles = share / np.where(totals, totals, share)
        return balanced
    given = class_weight or {}
    named = {own: given[name] for name, own in _classes_named(given, dataset.classes).items()}
    return np.array([named.get(name, 1.0) for name in dataset.classes])


def check_weighted_classes(
    class_weight: str | Mapping[str, float] | None, classes: Sequence[str]
) -> None:
    names = class_weight if isinstance(class_weight, Mapping) else {}
    for name in sorted(names):
        class_named(name, classes, "--class-weight")


def _classes_named(names: Collection[str], classes: Sequence[str]) -> dict[str, str]:
    """A class's main spelling can change as data is added, and its weight must follow."""
    return match_names(names, classes, "the classes")
