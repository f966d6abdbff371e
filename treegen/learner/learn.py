"""From a dataset and options to a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.canonical import Canon
from treegen.data.dataset import Dataset
from treegen.learner import classic, compact, sketch
from treegen.learner.fit import Fit, assemble, leaf_tallies, leaves_reached
from treegen.learner.matrix import Matrix, matrix_of
from treegen.learner.settings import Settings, class_weighted, settings_of
from treegen.model.model import Model
from treegen.model.recipe import LearnOptions, Recipe
from treegen.model.tree import Node, Tree

_ALGORITHMS: dict[str, Callable[[Matrix, Settings], Fit]] = {
    "compact": compact.compact,
    "c45": classic.c45,
    "id3": classic.id3,
}


@dataclass(frozen=True, eq=False)
class Stage:
    """One tree of a model. `labels` gives its answer for each class of the matrix."""

    tree: Tree
    matrix: Matrix
    fit: Fit
    labels: Sequence[str | None]


@dataclass(frozen=True, eq=False)
class Lesson:
    """A model, with what it took to learn it."""

    model: Model
    stages: tuple[Stage, ...]

    def before_pruning(self) -> tuple[int, int]:
        """The leaves and the training errors of the trees as they were grown."""
        leaves = errors = 0
        for stage in self.stages:
            tree = stage.fit.unpruned()
            answers = np.array([label is not None for label in stage.labels])
            nodes = tree.nodes[tree.preorder()]
            leaves += answers[nodes[nodes[:, sketch.KIND] == sketch.LEAF, sketch.LABEL]].sum()
            given = tree.nodes[leaves_reached(stage.matrix, tree), sketch.LABEL]
            errors += np.count_nonzero(answers[given] & (given != stage.matrix.labels))
        return int(leaves), int(errors)


def prepared(dataset: Dataset, recipe: Recipe) -> tuple[Dataset, Recipe]:
    """The cases in canonical order with class weights applied, and the recipe that names them."""
    canon = Canon(dataset)
    # The classic algorithms break ties by the file's order of columns.
    columns = tuple(canon.columns) if recipe.learning.algorithm == "compact" else dataset.columns
    cases = replace(dataset, columns=columns).take(canon.rows)
    return (
        replace(cases, weights=class_weighted(cases, recipe.learning.class_weight)),
        replace(recipe, sources=tuple(sorted(dataset.sources)), fingerprint=canon.fingerprint()),
    )


def model_of(cases: Dataset, trees: Sequence[Tree], recipe: Recipe) -> Model:
    features = [column.feature for column in cases.columns]
    if recipe.learning.algorithm == "compact":
        features.sort(key=lambda feature: feature.name)
    return Model(cases.label, cases.classes, tuple(features), tuple(trees), recipe, cases.from_mail)


def learn(cases: Dataset, recipe: Recipe) -> Lesson:
    """Learn from prepared cases."""
    settings = settings_of(recipe.learning)
    if recipe.learning.cascade:
        stages = tuple(_cascade(cases, settings))
    else:
        stages = (learn_stage(cases, settings, cases.classes),)
    return Lesson(model_of(cases, [stage.tree for stage in stages], recipe), stages)


def learn_stage(cases: Dataset, settings: Settings, labels: Sequence[str | None]) -> Stage:
    """A tree that answers with `labels`, where None stands for all the other classes."""
    matrix = matrix_of(cases)
    is_one_against_rest = tuple(labels) != cases.classes
    if is_one_against_rest:
        codes = [labels.index(name if name in labels else None) for name in cases.classes]
        matrix = replace(matrix, class_count=2, labels=np.array(codes, np.int32)[cases.labels])
    fit = _ALGORITHMS[settings.algorithm](matrix, settings)
    if is_one_against_rest:
        fit = replace(fit, fractions=None)
    return Stage(assemble(fit, matrix, cases, labels), matrix, fit, labels)


def cascade_order(cases: Dataset) -> list[str]:
    """The classes from the rarest to the commonest."""
    counts = np.bincount(cases.labels, minlength=len(cases.classes))
    return [cases.classes[code] for code in np.argsort(counts, kind="stable") if counts[code]]


def _cascade(cases: Dataset, settings: Settings) -> Iterator[Stage]:
    *rare, commonest = cascade_order(cases)
    spare = settings.max_leaves and settings.max_leaves - 1
    for index, label in enumerate(rare):
        # A tree of one more leaf than its share, since at least one leaf passes cases on.
        limit = None if spare is None else spare // (len(rare) - index) + 1
        stage = learn_stage(cases, replace(settings, max_leaves=limit), (None, label))
        given = stage.fit.tree.nodes[leaves_reached(stage.matrix, stage.fit.tree), sketch.LABEL]
        if given.any() and not given.all():
            yield stage
            cases = cases.take(np.flatnonzero(given == 0))
            spare = spare and max(0, spare - sum(node.label is not None for node in stage.tree))
    yield _default_stage(cases, commonest)


def _default_stage(cases: Dataset, label: str) -> Stage:
    matrix = matrix_of(replace(cases, columns=()))
    leaf = sketch.single_leaf(cases.classes.index(label))
    tally = leaf_tallies(np.zeros(len(cases), np.int32), cases, None)[0]
    fit = Fit(leaf, np.zeros(1), lambda: leaf)
    return Stage((Node(label, tally, tally),), matrix, fit, cases.classes)
