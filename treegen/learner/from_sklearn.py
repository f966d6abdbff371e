"""A fitted scikit-learn tree as a Model that gives the same label for every input."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from treegen import limits
from treegen.data.dataset import Doubles
from treegen.errors import ModelError, OptionError
from treegen.model.model import Model
from treegen.model.schema import Feature
from treegen.model.tree import Node, Presence, Tally, Test, Threshold, Tree, combined
from treegen.prose import counted, quoted

_LEAF = -1
_ROUNDING = 1e-12


def from_sklearn(
    tree: Any, feature_names: Iterable[Any] | None, class_names: Iterable[Any] | None, label: str
) -> Model:
    _require_classifier(tree)
    if feature_names is None:
        unnamed = (f"x{number}" for number in range(tree.n_features_in_))
        feature_names = getattr(tree, "feature_names_in_", unnamed)
    names = _names("feature_names", feature_names, tree.n_features_in_)
    if hasattr(tree, "feature_names_in_"):
        _require_same_order(names, tuple(tree.feature_names_in_))
    spelled = tree.classes_ if class_names is None else class_names
    classes = _names("class_names", spelled, len(tree.classes_))
    features = tuple(Feature.of_numbers(name) for name in names)
    model = Model(str(label), classes, features, (_nodes(tree.tree_, names, classes),))
    if class_names is None and tree.classes_.dtype == bool:
        model = replace(model, task=model.task.with_booleans(classes))
    # A vectorizer's vocabulary can be more than a model file may list.
    is_too_wide = len(features) > limits.COLUMNS
    return replace(model, features=model.tested_features) if is_too_wide else model


def _require_classifier(tree: Any) -> None:
    kind = type(tree).__name__
    # By name, so that a wrong argument gets this message even where scikit-learn is absent.
    if not any(base.__name__ == "DecisionTreeClassifier" for base in type(tree).__mro__):
        raise ModelError(
            f"from_sklearn takes one DecisionTreeClassifier, not a {kind}. A regressor gives no "
            "labels. Of a pipeline or a search, pass the tree inside, as in pipeline[-1]."
        )
    if not hasattr(tree, "tree_"):
        raise ModelError(f"This {kind} is not fitted. Call its fit method first.")
    if tree.n_outputs_ > 1:
        raise ModelError(
            f"This {kind} predicts {tree.n_outputs_} outputs, and a model has one label. "
            "Fit a tree for each output."
        )


def _names(option: str, given: Iterable[Any], count: int) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(map(str, given))
    if len(names) != count:
        raise OptionError(
            f"{option} has {counted(len(names), 'name')}, but the tree needs {count:,}."
        )
    seen: set[str] = set()
    for name in names:
        if not name or name in seen:
            raise OptionError(
                f"The name {quoted(name)} is empty or repeated. Pass distinct {option}."
            )
        seen.add(name)
    return names


def _require_same_order(names: tuple[str, ...], fitted: tuple[str, ...]) -> None:
    """Names go by position, so the same names in another order would swap columns."""
    if names != fitted and set(names) == set(fitted):
        raise OptionError(
            "feature_names has the tree's own names in another order. Leave it out to use them."
        )


def _nodes(tree: Any, names: tuple[str, ...], classes: tuple[str, ...]) -> Tree:
    """scikit-learn, too, numbers each node after its parent."""
    branches = list(zip(tree.children_left.tolist(), tree.children_right.tolist()))
    tests = list(zip(tree.feature.tolist(), tree.threshold.tolist(), tree.missing_go_to_left))
    nodes = _leaves(tree, classes)
    for position in reversed(range(tree.node_count)):
        if position not in nodes:
            children, (feature, threshold, missing_goes_left) = branches[position], tests[position]
            tally = combined(nodes[child].tally for child in children)
            test: Test = Presence(names[feature])
            if threshold < math.inf:
                test = Threshold(names[feature], _last_double_at_most(threshold))
            nodes[position] = Node(None, tally, tally, test, children, int(not missing_goes_left))
    return tuple(nodes[position] for position in range(tree.node_count))


def _leaves(tree: Any, classes: tuple[str, ...]) -> dict[int, Node]:
    positions = np.flatnonzero(tree.children_left == _LEAF)
    shares = tree.value[positions, 0]
    weights = shares * tree.weighted_n_node_samples[positions, None]
    cases = _cases(weights, tree.n_node_samples[positions])
    leaves = {}
    for position, best, counts, sums in zip(positions.tolist(), shares.argmax(1), cases, weights):
        # A share times a total is a hair off the sum that the share came from.
        sums = np.where(np.isclose(sums, counts, rtol=_ROUNDING, atol=0), counts, sums)
        tally = Tally(
            {classes[i]: int(counts[i]) for i in np.flatnonzero(counts)},
            {classes[i]: float(sums[i]) for i in np.flatnonzero(sums)},
        )
        leaves[position] = Node(classes[best], tally, tally)
    return leaves


def _cases(weights: Doubles, sizes: Doubles) -> Doubles:
    """The cases of each class at each leaf, where a tree keeps only their weights and their sum.

    The sums are linear equations for the class weights. If those give no whole numbers, as with
    sample weights, a leaf's cases are shared out as its weight is.
    """
    cases = weights * (1 + np.linalg.lstsq(weights, sizes - weights.sum(1))[0])
    whole: Doubles = np.round(cases)
    if np.abs(cases - whole).max() < 1e-4 and whole.min() >= 0 and (whole.sum(1) == sizes).all():
        return whole
    running = weights.cumsum(1)
    shared: Doubles = np.diff((running / running[:, -1:] * sizes[:, None]).round(), prepend=0)
    return shared


def _last_double_at_most(threshold: float) -> float:
    """The greatest double that is at most the threshold once it is rounded to 32 bits."""
    low = np.float32(threshold)
    if float(low) > threshold:
        low = np.nextafter(low, np.float32(-math.inf))
    middle = (float(low) + float(np.nextafter(low, np.float32(math.inf)))) / 2
    # The middle itself rounds to whichever neighbour is even.
    return middle if np.float32(middle) == low else math.nextafter(middle, -math.inf)
