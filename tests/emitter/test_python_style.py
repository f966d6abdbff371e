"""Emitted Python is what black would write, and passes ruff and strict mypy."""

import ast
from dataclasses import replace

import black
import pytest
from support.conformance import assert_agrees, staircase
from support.features import feature_of
from support.golf import GOLF_MODEL
from support.linters import assert_clean_python, oldest_python
from support.random_models import leaf, model_of, random_model, random_records, split
from support.runners import write_sources

from treegen.emitter.source import emit_source
from treegen.model.recipe import EmitOptions
from treegen.model.tree import HasWord, Membership, Threshold


def varied_models(count):
    models = [
        random_model(seed, awkward=seed % 2, spellings=seed % 3 == 0, tests=20)
        for seed in range(count)
    ]
    texts = [feature_of("subject", "text")]
    mail = model_of(texts, split(HasWord("subject", "###"), leaf("spam"), leaf("inbox")))
    return [*models, model_of([], leaf("only")), replace(mail, from_mail=True)]


@pytest.mark.slow
def test_linters_pass(tmp_path):
    for explain in (False, True):
        folder = tmp_path / ("explaining" if explain else "plain")
        folder.mkdir()
        (folder / "__init__.py").touch()
        write_sources(varied_models(12), "python", folder, EmitOptions(explain=explain))
    assert_clean_python(tmp_path)


@pytest.mark.parametrize("explain", [False, True])
def test_the_built_in_templates_have_blacks_style(explain):
    """black itself is not run on a module whose lines all fit."""
    small = [random_model(seed, spellings=seed % 2, tests=seed % 5) for seed in range(40)]
    for model in [*small, *varied_models(0)]:
        source = emit_source(model, "python", EmitOptions(explain=explain))
        assert source == black.format_str(source, mode=black.Mode())


def stretched(length, filler):
    """A model that nests past a helper's depth, with names and values of about one length."""
    words = [f"{letter}{filler * length}" for letter in "abcdefghijklmn"]
    features = [
        feature_of(f"{word} text", "text") if i % 4 else feature_of(word, "category", tuple(words))
        for i, word in enumerate(words)
    ]
    node = leaf(words[0])
    for i, feature in enumerate(features):
        if feature.kind == "text":
            test = HasWord(feature.name, words[i])
        else:
            test = Membership(feature.name, (tuple(words[: i // 4 + 1]), ()))
        node = split(test, node, leaf(words[i % 2 + 1], 1200, **{words[0]: i}))
    numbers = [feature_of(word, "number") for word in words[:8]]
    turned = staircase(numbers, [Threshold(f.name, 0.125) for f in numbers], fallback=0)
    return model_of(features, node), turned


@pytest.mark.parametrize(("filler", "lengths"), [("x", range(4, 90, 7)), ("年", range(1, 45, 11))])
def test_long_names_and_labels_are_laid_out_as_black_would(filler, lengths):
    for length in lengths:
        for model in stretched(length, filler):
            source = emit_source(model, "python", EmitOptions(explain=length % 2 == 0))
            assert source == black.format_str(source, mode=black.Mode())


def test_golf_reads_as_the_standard():
    source = emit_source(GOLF_MODEL, "python")
    assert """
def decide(*, outlook: str, humidity: float, windy: str) -> Label:
    if outlook == "overcast":
        return "Play"  # 4 cases
    elif outlook == "rain":
        if windy == "yes":
            return "Don't"  # 2 cases
        else:  # windy is "no"
            return "Play"  # 3 cases
    else:  # outlook is "sunny"
        if humidity <= 75:
            return "Play"  # 2 cases
        else:
            return "Don't"  # 3 cases
""" in source
    names = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    assert names[:2] == ["decide", "classify"]


@pytest.mark.parametrize("explain", [False, True])
def test_it_runs_on_the_oldest_python(explain, tmp_path):
    batches = [(model, random_records(model, 0, 20)) for model in varied_models(6)]
    options = EmitOptions(explain=explain)
    assert_agrees("python", batches, tmp_path, options=options, python=oldest_python())
