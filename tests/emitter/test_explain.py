import re
from dataclasses import replace

import pytest
from support.conformance import (
    assert_agrees,
    number_staircase,
    probe_records,
    staircase,
    word_staircase,
)
from support.features import feature_of
from support.golf import GOLF_MODEL
from support.random_models import leaf, model_of, random_model, route, split
from support.runners import runner

from treegen.emitter.source import emit_source
from treegen.model.recipe import EmitOptions
from treegen.model.tree import Membership, Presence, Tally

EXPLAIN = EmitOptions(explain=True)
each_target = pytest.mark.parametrize("target", ["python", "tcl", "javascript"])


def weighted_golf():
    heavier = Tally({"Play": 4}, {"Play": 6.5, "Don't": 0.25})
    root, overcast, *others = GOLF_MODEL.trees[0]
    return replace(GOLF_MODEL, trees=((root, overcast._replace(reported=heavier), *others),))


def long_sets():
    values = tuple("abcdefghijklm")
    inner = split(Membership("c", (values[:8], values[8:12], ())), *map(leaf, "pqr"), fallback=2)
    return model_of([feature_of("c", "category", values)], split(Presence("c"), inner, leaf("s")))


def turned_categories():
    features = [feature_of(name, "category", ("a", "b", "c")) for name in "stuvwxyz"]
    tests = [Membership(f.name, (("a", "b")[: i % 2 + 1], ())) for i, f in enumerate(features)]
    return staircase(features, tests, deep_side=0)


def explained_by(model, rule):
    return {
        "rule": rule.number,
        "label": rule.label,
        "conditions": model.rules.phrases(rule),
        "cases": rule.reported.size,
        "errors": rule.errors,
        "probabilities": pytest.approx(rule.shares),
    }


def test_golf_is_explained():
    found = [explained_by(GOLF_MODEL, rule) for rule in GOLF_MODEL.rules.rules]
    assert [each["rule"] for each in found] == [1, 2, 3, 4, 5]
    assert found[1]["conditions"] == ['outlook is "rain"', 'windy is "yes"']
    assert found[4] == {
        "rule": 5,
        "label": "Don't",
        "conditions": ['outlook is not "overcast" or "rain"', "humidity > 75 or missing"],
        "cases": 3,
        "errors": 0,
        "probabilities": {"Don't": 3.5 / 4, "Play": 0.5 / 4},
    }


@each_target
def test_emitted_explanations_are_the_models(target, tmp_path):
    models = [random_model(seed, tests=30) for seed in range(20)]
    models += [random_model(seed, kinds=["category", "text"], awkward=True) for seed in range(6)]
    models += [weighted_golf(), long_sets(), turned_categories(), number_staircase(range(9), 0)]
    models += [model_of([], leaf("__proto__", 2, other=1))]
    batches = [(model, [{}, *probe_records(model)]) for model in models]
    results = runner(target).run(batches, tmp_path, function="explain", options=EXPLAIN)
    for (model, records), explained in zip(batches, results, strict=True):
        of_leaf = {leaf: rule for rule in model.rules.rules for leaf in rule.leaves}
        for record, found in zip(records, explained, strict=True):
            assert found == explained_by(model, of_leaf[route(model, record)[-1]])


@each_target
def test_labels_are_the_same_with_it(target, tmp_path):
    models = [random_model(seed, awkward=True, spellings=True) for seed in range(8)]
    models.append(number_staircase(range(500)))
    batches = [(model, [{}, *probe_records(model)[::7]]) for model in models]
    assert_agrees(target, batches, tmp_path, options=EXPLAIN)


@each_target
def test_probabilities_come_from_the_weights(target, tmp_path):
    batches = [(weighted_golf(), [{"outlook": "overcast"}])]
    [[shares]] = runner(target).run(batches, tmp_path, function="probabilities", options=EXPLAIN)
    assert shares == pytest.approx({"Play": 7 / 7.75, "Don't": 0.75 / 7.75})


@each_target
def test_the_rules_are_the_same_plain_comparisons(target):
    def tests(options):
        return re.findall(
            r"(?m)^.*if .*(?:outlook|humidity|windy).*$", emit_source(GOLF_MODEL, target, options)
        )

    assert tests(EXPLAIN) == tests(EmitOptions()) and len(tests(EXPLAIN)) == 4


def test_the_table_of_a_staircase_is_not_quadratic():
    small, large = (
        len(emit_source(word_staircase([f"w{i:04}" for i in range(count)]), "python", EXPLAIN))
        for count in (100, 400)
    )
    assert large < 4.5 * small


@pytest.mark.parametrize("options", [EmitOptions(), EXPLAIN])
def test_decide_takes_the_same_arguments(options):
    module = {}
    exec(emit_source(GOLF_MODEL, "python", options), module)  # noqa: S102
    assert module["decide"](outlook="sunny", humidity=80.0, windy="") == "Don't"
