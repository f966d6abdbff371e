"""A model file's parsed JSON to a model, with each part checked against the others."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from treegen import limits
from treegen.model.model import Model
from treegen.model.policy import Constraints, Pin, Policy
from treegen.model.recipe import FROM_FILES, Recipe
from treegen.model.schema import CYCLES, SPANS, Feature
from treegen.model.storage.counts import check_held_out_counts, check_tree_counts
from treegen.model.storage.format import FormatError, require, require_distinct
from treegen.model.storage.nodes import TreeReader
from treegen.model.storage.types import decoded
from treegen.model.tasks import TASKS, Classification, Regression, Task
from treegen.model.tree import AllOf, Tree
from treegen.model.values import dates
from treegen.model.values.numbers import NOTATIONS, is_unit
from treegen.prose import quoted


@dataclass(frozen=True)
class _File:
    label: str
    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    trees: list[list[Any]]
    recipe: Recipe = field(default_factory=Recipe)
    from_mail: bool = False
    task: dict[str, str] = field(default_factory=lambda: {"name": Classification.name})
    policy: Constraints = field(default_factory=Constraints)
    last_rule_number: int = 0
    enums: dict[str, tuple[str, ...]] = field(default_factory=dict)


def decoded_model(raw: dict[str, Any], folder: Path, with_trees: bool) -> Model:
    file = decoded(raw, _File, folder)
    kind = TASKS.get(file.task.pop("name", ""))
    if kind is None:
        raise FormatError("its task is unknown; it may be from a newer treegen")
    task = decoded(file.task, kind)
    require(set(file.task.values()) <= set(file.classes), "its task names what is not a class")
    require(not (kind is Regression and file.classes), "a model of numbers has no classes")
    for name, count in ("classes", len(file.classes) or kind is Regression), (
        "trees",
        len(file.trees),
    ):
        require(0 < count <= limits.CLASSES, f"it must have 1 to {limits.CLASSES:,} {name}")
    require(all(file.classes), "a class is empty")
    require_distinct(file.classes, '"classes"')
    _check_features(file.features)
    reader = TreeReader(file.classes, file.features, task)
    trees = tuple(
        reader.tree(lines, f"tree {number}", is_last=number == len(file.trees))
        for number, lines in enumerate(file.trees if with_trees else (), 1)
    )
    policy = Policy(**vars(file.policy), pins=_pins(file.trees, trees) if with_trees else ())
    if with_trees:
        check_tree_counts(trees)
    _check_recipe(file.recipe, task)
    model = Model(
        file.label,
        file.classes,
        file.features,
        trees,
        file.recipe,
        file.from_mail,
        task,
        policy,
        file.last_rule_number,
        file.enums,
    )
    if with_trees and (
        file.last_rule_number or any(node.number for tree in trees for node in tree)
    ):
        _check_numbers(model)
    return model


def _pins(lines: list[list[Any]], trees: tuple[Tree, ...]) -> tuple[Pin, ...]:
    """They are a chain of tests with a leaf each, whose last leaf passes a record on."""
    named = [line for tree in lines for line in tree if "pin" in line]
    if not named:
        return ()
    tests, leaves, last = trees[0][:-1:2], trees[0][1::2], trees[0][-1]
    is_chain = named == lines[0][:-1:2] and all(leaf.label for leaf in leaves) and not last.label
    require(is_chain, "the pinned rules must be the whole of the first tree")
    return tuple(
        Pin(line["pin"], node.test.conditions, leaf.label or "", line.get("reason", ""))
        for line, node, leaf in zip(named, tests, leaves)
        if isinstance(node.test, AllOf)
    )


def _check_recipe(recipe: Recipe, task: Task) -> None:
    if recipe.held_out:
        check_held_out_counts(recipe.held_out, task)
    if rows := recipe.rows:
        is_sound = re.fullmatch("(?:[0-4][0-9a-f]{3})*", rows.marks) and 0 <= rows.repeats <= 1
        require(is_sound, '"rows" is no sketch of rows')
    require(
        {name for name, _ in recipe.option_files} <= set(FROM_FILES),
        '"option_files" names an option that has no file',
    )


def _check_numbers(model: Model) -> None:
    numbers = [rule.number for rule in model.rules.rules]
    is_valid = len(set(numbers)) == len(numbers) and max(numbers) <= model.last_rule_number
    require(is_valid, 'each rule must have a number of its own, up to "last_rule_number"')


def _check_features(features: tuple[Feature, ...]) -> None:
    require(len(features) <= limits.COLUMNS, f"it has over {limits.COLUMNS:,} features, the limit")
    require_distinct([feature.name for feature in features], '"features"')
    for feature in features:
        place = f"feature {quoted(feature.name)}"
        require_distinct(feature.values, place)
        require(all(feature.values), f"{place} has an empty value")
        require(
            set(feature.variants.values()) <= set(feature.values) and "" not in feature.variants,
            f"{place} has a variant that is no spelling of one of its values",
        )
        units = tuple(filter(is_unit, feature.notations))
        require(
            feature.notations == (*units, *(n for n in NOTATIONS if n in feature.notations)),
            f"the notations of {place} are unknown or out of order",
        )
        _check_reading(feature, place)


def _check_reading(feature: Feature, place: str) -> None:
    reading = feature.reading
    count = 2 if reading in SPANS else int(reading not in ("", "order"))
    require(len(feature.sources) == count, f"{place} has the wrong number of sources")
    if reading:
        has_values = feature.values == CYCLES.get(reading, ()) if count else feature.values
        kind = "category" if reading in CYCLES else "number"
        require(has_values and feature.kind == kind, f"{place} does not fit its reading")
    for name in (name for source in feature.sources for name in source.notations):
        is_known = name in (dates.YEAR_LAST, dates.MONTH_NAMES) or dates.is_format(name)
        require(is_known, f"{place} has an unknown format of dates")
