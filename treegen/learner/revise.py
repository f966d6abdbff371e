"""Retraining that keeps the old model wherever the cases do not clearly call for a change."""

from dataclasses import replace

from treegen.data.dataset import Dataset
from treegen.learner.algorithms import ALGORITHMS
from treegen.learner.fit import assemble
from treegen.learner.learn import learn, model_of
from treegen.learner.mending import mended
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.stages import trees_of
from treegen.model.model import Model
from treegen.model.recipe import Recipe
from treegen.model.tree import Membership, Tree


def revise(old: Model, cases: Dataset, recipe: Recipe) -> Model:
    """The old model, brought up to date with prepared cases. Other options start over."""
    if recipe.learning != old.recipe.learning or cases.label != old.label:
        return learn(cases, recipe).model
    if recipe.fingerprint == old.recipe.fingerprint:
        return replace(old, recipe=recipe)
    stage_labels = [next((n.label for n in tree if n.label), "") for tree in old.trees]
    old_stages = dict(zip(stage_labels[:-1], old.trees))

    def revise_tree(problem: Problem, settings: Settings) -> Tree:
        algorithm = ALGORITHMS[settings.algorithm]
        problem = algorithm.with_practice(problem, settings)
        fresh = algorithm.fit(problem, settings)
        label = problem.answers[-1] or ""
        tree = old_stages.get(label) if recipe.learning.cascade else old.trees[0]
        if tree is None:
            return assemble(fresh, problem)
        return mended(tree, old.feature_named, problem, settings, fresh)

    trees = trees_of(cases, recipe.learning, revise_tree, stage_labels)
    return _with_tested_values(model_of(cases, trees, recipe))


def _with_tested_values(model: Model) -> Model:
    """A kept rule may name a value that today's cases lack, and the schema must list it."""
    named: dict[str, set[str]] = {feature.name: set() for feature in model.features}
    for tree in model.trees:
        for node in tree:
            if isinstance(node.test, Membership):
                named[node.test.feature].update(*node.test.groups)
    features = (
        replace(f, values=(*f.values, *sorted(named[f.name].difference(f.values))))
        for f in model.features
    )
    return replace(model, features=tuple(features))
