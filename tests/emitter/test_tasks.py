"""Scores, numbers, pinned rules and rule lists, in every target's real runtime."""

import math
import re
from dataclasses import replace

import pytest
from support.every_task import TASKS, task_batches
from support.features import feature_of
from support.linters import assert_clean_javascript, assert_clean_python
from support.random_models import leaf, model_of, split
from support.runners import write_sources

from treegen.emitter.source import emit_source
from treegen.emitter.verify import verify_python
from treegen.errors import EmitError
from treegen.model.conditions import Categories, Numbers, Word
from treegen.model.policy import Pin, Policy
from treegen.model.recipe import EmitOptions
from treegen.model.tasks import Ranking
from treegen.model.tree import AllOf, Threshold

EXPLAIN = EmitOptions(explain=True)
FEATURES = [feature_of("age", "number"), feature_of("country", "category", ("AT", "DE", "FR"))]


@pytest.mark.slow
def test_linters_pass(tmp_path):
    models = [model for task in TASKS for model, _ in task_batches(task, 7)]
    for options in (EmitOptions(), EXPLAIN):
        (folder := tmp_path / ("explaining" if options.explain else "plain")).mkdir()
        (folder / "__init__.py").touch()
        write_sources(models, "python", folder, options)
        write_sources(models, "javascript", folder, options)
    assert_clean_python(tmp_path)
    assert_clean_javascript(tmp_path)


@pytest.mark.parametrize("task", TASKS)
def test_every_rule_is_pictured(task):
    for model, _ in task_batches(task, 4):
        rows = re.findall(r"(?m)^\| (\d+) \|", emit_source(model, "markdown"))
        assert rows == [str(rule.number) for rule in model.rules.rules]
        for target in ("svg", "dot", "html"):
            assert "case" in emit_source(model, target)


def python_of(model):
    return [line.strip() for line in emit_source(model, "python").split("\n")]


def scored(node, score):
    return node[0]._replace(score=score), ()


def test_rules_whose_scores_differ_stay_apart():
    low, high = scored(leaf("no", 93, yes=7), 0.07), scored(leaf("no", 70, yes=30), 0.3)
    model = model_of(FEATURES, split(Threshold("age", 5.0), low, high))
    model = replace(model, task=Ranking(positive="yes", negative="no"))
    assert 'return Rule(1, "no", score=0.07)  # 100 cases, 7 "yes"' in python_of(model)
    assert model.rule_count == 2
    with pytest.raises(EmitError, match="0.31"):
        verify_python(emit_source(model, "python").replace("=0.3)", "=0.31)"), model, [])


@pytest.mark.parametrize("target", ["python", "tcl", "javascript", "sql", "c"])
def test_a_pin_has_its_name_and_reason(target):
    minor = Numbers("age", at_most=math.nextafter(18, 0))
    conditions = (minor, Categories("country", frozenset({"AT", "DE"})))
    pinned = split(AllOf(conditions), leaf("decline"), leaf(None, 0, approve=9))
    model = model_of(FEATURES, pinned, leaf("approve", 9))
    pin = Pin("minor", conditions, "decline", "No credit under 18")
    source = emit_source(replace(model, policy=Policy(pins=(pin,))), target)
    assert 'Pinned rule "minor": No credit under 18' in source
    assert " < 18" in source


def test_neighbouring_rules_of_a_list_with_one_label_read_as_one():
    node = leaf("inbox")
    for words, label in reversed([("free", "spam"), ("call now", "spam"), ("bill", "bills")]):
        node = split(AllOf(tuple(Word("body", word) for word in words.split())), leaf(label), node)
    lines = python_of(model_of([feature_of("body", "text")], node))
    start = lines.index('if "free" in body or ("call" in body and "now" in body):')
    assert lines[start + 1 : start + 3] == ['return "spam"  # 2 cases', 'elif "bill" in body:']
