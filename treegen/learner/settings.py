"""Learning options, checked and with each algorithm's defaults filled in."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from treegen import limits
from treegen.data.dataset import Dataset, Doubles
from treegen.data.names import match_names
from treegen.errors import OptionError, suggestion
from treegen.model.recipe import ALGORITHMS, CRITERIA, LearnOptions
from treegen.prose import listed, quoted

DEFAULT_CONFIDENCE = 0.25


@dataclass(frozen=True)
class Settings:
    """`leaf_price` is set when an update regrows part of a tree: the whole has priced a leaf."""

    algorithm: str
    criterion: str | None
    confidence: float
    min_cases: float
    prune: bool
    max_depth: int
    max_leaves: int | None
    leaf_price: float | None = None

    def by_ratio(self, default: bool) -> bool:
        return self.criterion == "gain-ratio" if self.criterion else default


def settings_of(options: LearnOptions) -> Settings:
    _check(options)
    is_c45, is_id3 = options.algorithm == "c45", options.algorithm == "id3"
    return Settings(
        algorithm=options.algorithm,
        criterion=options.criterion,
        confidence=options.confidence or DEFAULT_CONFIDENCE,
        min_cases=options.min_cases or (2 if is_c45 else 0),
        prune=not is_id3 if options.prune is None else options.prune,
        max_depth=limits.TREE_DEPTH if options.max_depth is None else options.max_depth,
        max_leaves=options.max_leaves,
    )


def _check(options: LearnOptions) -> None:
    depth, leaves, cases = options.max_depth, options.max_leaves, options.min_cases
    rules = (
        ("algorithm", f"one of {listed(ALGORITHMS)}", options.algorithm in ALGORITHMS),
        ("criterion", f"one of {listed(CRITERIA)}", options.criterion in (None, *CRITERIA)),
        ("confidence", "between 0 and 1", options.confidence is None or 0 < options.confidence < 1),
        ("min_cases", "above 0", cases is None or 0 < cases < math.inf),
        ("max_depth", f"from 0 to {limits.TREE_DEPTH}", _is_whole(depth, 0, limits.TREE_DEPTH)),
        ("max_leaves", "a whole number above 0", _is_whole(leaves, 1, math.inf)),
    )
    for name, wanted, is_met in rules:
        if not is_met:
            flag = "--" + name.replace("_", "-")
            raise OptionError(f"{flag} must be {wanted}, not {getattr(options, name)!r}.")
    weights = options.class_weight or {}
    if isinstance(weights, str) and weights != "balanced":
        raise OptionError(
            f'--class-weight takes "balanced" or CLASS=WEIGHT, not {quoted(weights)}.'
        )
    for name, weight in () if isinstance(weights, str) else weights.items():
        if not 0 < weight < math.inf:
            raise OptionError(f"--class-weight for {quoted(name)} must be above 0, not {weight}.")


def _is_whole(number: int | None, least: int, most: float) -> bool:
    return number is None or (least <= number <= most and number % 1 == 0)


def class_factors(dataset: Dataset, class_weight: str | Mapping[str, float] | None) -> Doubles:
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
    for name in sorted(names.keys() - _classes_named(names, classes).keys()):
        raise OptionError(
            f"--class-weight names {quoted(name)}, but the classes are "
            f"{listed(list(map(quoted, classes)))}.{suggestion(name, classes)}"
        )


def _classes_named(names: Collection[str], classes: Sequence[str]) -> dict[str, str]:
    """A class's main spelling can change as data is added, and its weight must follow."""
    return match_names(names, classes, "the classes")
