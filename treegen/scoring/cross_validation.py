"""Cross-validation. Each fold runs the whole learner, so all that it tunes is tuned inside."""

from dataclasses import replace

import numpy as np

from treegen import progress
from treegen.data.dataset import CategoryColumn, Dataset
from treegen.errors import TreegenError
from treegen.learner.advice import notes_before
from treegen.learner.learn import FitResult, learn, prepared
from treegen.learner.objectives import Teacher
from treegen.model.model import Model
from treegen.model.recipe import Recipe
from treegen.model.schema import Feature
from treegen.scoring.evaluation import Evaluation, SizeScore
from treegen.scoring.folds import Folds
from treegen.scoring.held_out import Cases, HeldOut, Roles
from treegen.scoring.prediction import rule_places
from treegen.scoring.stakes import Stakes


def cross_validate(
    dataset: Dataset,
    recipe: Recipe,
    count: int,
    sizes: bool,
    roles: Roles,
    teacher: Teacher | None = None,
    model: Model | None = None,
) -> Evaluation:
    """`model` is the one that was learned from all the cases, if there is one yet."""
    folds = Folds(dataset, count, roles)
    model = model or _learn_from_all(dataset, recipe, teacher)
    limits = [*(_smaller_sizes(model) if sizes else ()), recipe.learning.max_leaves]
    tried = [HeldOut(model, Stakes(), roles) for _ in limits]
    totals = np.zeros((len(limits), 2))
    label = Feature.of_categories(dataset.label, dataset.classes)
    for fold in range(folds.count):
        shares = folds.shares(fold)
        learned, tested = map(dataset.part, shares)
        training, columns = prepared(learned.trimmed(), recipe), tested.column_named
        labels = CategoryColumn(label, tested.labels + 1)
        cases = Cases(
            rule_places(model, columns, len(tested)),
            labels,
            tested.targets,
            tested.extras,
            tested.weights if tested.counts is None else tested.counts,
            folds.copies and folds.copies.take(np.flatnonzero(shares[1])),
        )
        stage, result = f"Fold {fold + 1} of {folds.count}", None
        for index, limit in enumerate(limits):
            progress.report(stage, (fold + index / len(limits)) / folds.count)
            result = _learn_within(limit, *training, result, teacher, stage)
            tried[index].add(
                cases, result.model, rule_places(result.model, columns, len(tested)), fold
            )
            totals[index] += result.model.leaf_count, result.model.rule_count
    results = [
        each.evaluation(each is not tried[-1], leaves=leaves, rules=rules, folds=folds.count)
        for each, (leaves, rules) in zip(tried, (totals / folds.count).tolist())
    ]
    return replace(results[-1], sizes=tuple(map(SizeScore.of, limits, results)) if sizes else ())


def _learn_from_all(dataset: Dataset, recipe: Recipe, teacher: Teacher | None) -> Model:
    cases, recipe = prepared(dataset, recipe)
    # A column that gives the label away flatters every fold, unless the label is a model's answer.
    if not recipe.imitates:
        progress.warn(*notes_before(cases, recipe.cases.weight))
    return learn(cases, recipe, teacher=teacher).model


def _learn_within(
    limit: int | None,
    cases: Dataset,
    recipe: Recipe,
    earlier: FitResult | None,
    teacher: Teacher | None,
    stage: str,
) -> FitResult:
    recipe = replace(recipe, learning=replace(recipe.learning, max_leaves=limit))
    try:
        with progress.heard_by(None):
            return learn(cases, recipe, earlier, teacher)
    except TreegenError as error:
        raise type(error)(f"{stage}, on {len(cases):,} of the cases: {error}") from None


def _smaller_sizes(model: Model) -> list[int]:
    """Limits about evenly spaced on a log scale."""
    most = model.leaf_count
    sizes = [size for size in (1, 2, 3, 4, 6, 8, 12, 16, 24) if size < most]
    return sizes + [2**power for power in range(5, (most - 1).bit_length())]
