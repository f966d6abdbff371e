import difflib
import json
import pickle
import random
from dataclasses import replace
from pathlib import Path

import pytest
from support.features import feature_of
from support.random_models import leaf, model_of, random_model, random_records, split

from treegen import limits
from treegen.errors import DataError, ModelError
from treegen.model.recipe import CaseOptions, EmitOptions, LearnOptions, ReadOptions, Recipe
from treegen.model.storage import from_json, is_model, load, to_json
from treegen.model.tree import Threshold

# Never edit the format_1 files: every release must open them.
FROZEN = Path(__file__).resolve().with_name("format_1.tree.json")
TEXT = FROZEN.read_text(encoding="utf-8")
HERE = FROZEN.parent


def opened(text):
    return from_json(text, HERE, "m.tree.json")


def in_newest_format(text):
    """But for its features, which are now expressions, and its fingerprint."""
    saved = json.loads(text) | {"treegen_model": 3, "features": None}
    saved["recipe"].pop("fingerprint", None)
    return saved


def staircase(steps):
    root = leaf("a")
    for step in range(steps):
        root = split(Threshold("x", -step), leaf("ab"[step % 2]), root)
    return model_of([feature_of("x", "number")], root)


def test_a_format_1_file_keeps_its_meaning():
    model = load(FROZEN)
    assert model.predict({"subject": "A WINNER", "list": "dev"}) == "spam"
    assert model.predict({"list": "DEV", " size": "2,6"}) == "review"
    assert model.predict({"list": "dev", "size": "?"}) == "keep"
    assert model.predict({"list": "unseen", "size": "1"}) == "review"
    assert model.recipe.sources == (HERE.parent / "data/inbox.csv",)
    assert model.recipe.learning.class_weight == {"spam": 2.5}
    assert model.trees[1][2].reported.weights == {"keep": 2.25}
    assert json.loads(to_json(model, HERE)) | {"features": None} == in_newest_format(TEXT)


@pytest.mark.parametrize(
    "name, record, label",
    [
        ("golf", {"outlook": "sunny", "humidity": "75"}, "Play"),
        ("golf", {"outlook": "fog"}, "Don't"),
        ("mail", {"body": "Your INVOICE."}, "billing"),
    ],
)
def test_a_file_that_build_wrote_in_format_1_opens_whole(name, record, label):
    path = HERE / f"format_1_{name}.tree.json"
    assert load(path).predict(record) == label
    assert json.loads(to_json(load(path), HERE)) | {"features": None} == in_newest_format(
        path.read_text(encoding="utf-8")
    )


def test_a_pickled_format_1_model_keeps_its_answers():
    model = pickle.loads((HERE / "format_1_model.pickle").read_bytes())
    assert model.predict({"outlook": "sunny", "humidity": "75"}) == "Play"
    assert model.predict({"outlook": "fog"}) == "Don't"
    assert model.rule_count == 5
    assert opened(to_json(model, HERE)) == model


def test_the_defaults_that_format_1_leaves_out_stay_as_they_are():
    recipe = opened(json.dumps(json.loads(TEXT) | {"recipe": {}})).recipe
    assert recipe.reading == ReadOptions(None, True, "utf-8", None, (), None, None)
    assert recipe.cases == CaseOptions(None, None, None, (), (), (), (), False, (), None)
    assert recipe.learning == LearnOptions("compact", *[None] * 7, False)
    assert EmitOptions() == EmitOptions(None, None, None, False, None)


@pytest.mark.parametrize("seed", range(60))
def test_a_round_trip_keeps_everything(seed):
    model = random_model(seed, awkward=True, spellings=True)
    text = to_json(model, HERE)
    in_preorder = opened(text)
    assert is_model(text)
    assert all(line.isprintable() for line in text.split("\n"))
    assert to_json(in_preorder, HERE) == text
    assert opened(to_json(in_preorder, HERE)) == in_preorder
    assert replace(in_preorder, trees=model.trees) == model
    records = random_records(model, seed)
    assert list(map(in_preorder.predict, records)) == list(map(model.predict, records))


def test_a_new_subtree_changes_only_its_own_lines():
    def lines(first):
        rest = split(Threshold("x", 5), leaf("a"), leaf("b"))
        model = model_of([feature_of("x", "number")], split(Threshold("x", 1), first, rest))
        return to_json(model, HERE).splitlines()

    grown = split(Threshold("x", 0), leaf("a"), leaf("b"))
    changes = [line[0] for line in difflib.ndiff(lines(leaf("a", 1, b=1)), lines(grown))]
    assert (changes.count("-"), changes.count("+")) == (1, 3)


def test_paths_follow_a_moved_project_and_ignore_a_link_above_it(tmp_path):
    (tmp_path / "real/models").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    model = replace(staircase(1), recipe=Recipe(sources=(tmp_path / "link/data/a.csv",)))
    text = to_json(model, tmp_path / "link/models")
    assert text == to_json(model, tmp_path / "real/models")
    moved = from_json(text, tmp_path / "moved/models", "m")
    assert moved.recipe.sources == (tmp_path / "moved/data/a.csv",)


def test_a_bom_and_crlf_are_fine(tmp_path):
    path = tmp_path / "m.tree.json"
    path.write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert load(path).trees == load(FROZEN).trees
    assert is_model(path.read_bytes().decode())


def test_depth_is_limited_but_not_by_the_stack():
    deepest = opened(to_json(staircase(limits.TREE_DEPTH), HERE))
    assert deepest.predict({"x": 1}) == "a"
    with pytest.raises(ModelError, match="over 20,000 tests deep"):
        opened(to_json(staircase(limits.TREE_DEPTH + 1), HERE))


@pytest.mark.parametrize(
    "limit, message",
    [("MODEL_BYTES", "limit for a model file"), ("CLASSES", "classes"), ("COLUMNS", "features")],
)
def test_sizes_are_limited(monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ModelError, match=message):
        load(FROZEN)


@pytest.mark.parametrize(
    "content, message",
    [
        (None, "Cannot open the model .*m.json: No such file"),
        (b"", "not a treegen model"),
        (b"a,b\n1,2\n", "not a treegen model"),
        (b'{"name": "a package"}', "not a treegen model"),
        (b"\x80\x04pickle", "not UTF-8"),
        (b'{"treegen_model": ' + b"[" * 200_000, "nested too deeply"),
    ],
    ids=["absent", "empty", "table", "json", "binary", "nested"],
)
def test_other_files_are_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(ModelError, match=message):
        load(tmp_path / "m.json")


LAST_LEAF = '{"label": "keep", "cases": {"keep": 1}}'


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('_model": 1', '_model": 4', "format 4.*Upgrade"),
        ('_model": 1', '_model": true', "whole number"),
        ('  "features"', '<<<<<<< HEAD\n  "features"', "merge conflict at line 18"),
        ('"kind": "text"}', '"kind": "text"', "breaks at line 22"),
        (
            '"cascade"',
            '"boost"',
            "unknown field `boost`, perhaps from a newer treegen, at `recipe.learning`",
        ),
        ('"cascade": true', '"cascade": true, "cascade": false', '"cascade" twice'),
        ('"max_depth": 9', '"max_depth": "9"', "got `str`, at `recipe.learning.max_depth`"),
        ('"rules.py"', '"a\\u0000b"', r"a path, at `recipe.outputs\[0\].path`"),
        ('"verdict"', '"\\ud800"', "valid Unicode, at `label`"),
        ('"review", "spam"]', '"keep", "spam"]', '"keep" twice'),
        ('"name": "subject"', '"name": "size"', '"size" twice'),
        ('"kind": "text"', '"kind": "date"', "in feature 3, .*'date', at `kind`"),
        ('"max_depth": 9', '"max_depth": null', "got `null`, at `recipe.learning.max_depth`"),
        ('"confidence": 0.1', '"confidence": NaN', "finite number, at `recipe.learning.conf"),
        ('"cascade"', '"\\ud800"', "cannot be opened"),
        ('"present": true', '"present": false', "must be true"),
        ('"has": "winner"', '"has": ""', "must be a word"),
        ('"has": "winner"', '"like": "winner"', "node 1 of tree 1.*newer treegen"),
        ("decimal comma", "(a+)+", "an unknown notation"),
        ('"DEV": "dev"', '"DEV": "ops"', "variant"),
        ('"at_most": 2.5', '"at_most": NaN', "node 2 of tree 2.*finite"),
        ('"at_most": 2.5', '"at_most": 1e999', "finite"),
        ('"at_most": 2.5', '"at_most": 1' + "0" * 400, "node 2 of tree 2.*at `at_most`"),
        ('"size", "at_most"', '"list", "at_most"', "test of a category"),
        ('"size", "present"', '"subject", "present"', "test of a text"),
        ('"size", "present"', '"other", "present"', '"other" is not a feature'),
        ('"else": 0', '"else": -1', "one of the branches"),
        ('"else": 2', '"else": 1', "a group is empty"),
        ('[["dev"]', '[["dev", "news"]', "listed twice"),
        ('[["dev"]', '[["ops"]', "not one of the feature's"),
        (LAST_LEAF, '{"label": null, "cases": {}}', "last tree must have a label"),
        (LAST_LEAF, '{"label": "other", "cases": {}}', "must be a class"),
        (LAST_LEAF, '{"label": "keep", "cases": {"other": 1}}', "must be classes"),
        (LAST_LEAF, '{"label": "keep", "cases": {"keep": -1}}', ">= 0, at `cases"),
        (f",\n      {LAST_LEAF}", "", "ends before all its branches"),
        (LAST_LEAF, f"{LAST_LEAF}, {LAST_LEAF}", "exactly one root"),
    ],
    ids=lambda text: text[:24],
)
def test_each_fault_is_named_with_its_place(old, new, message):
    assert old in TEXT
    with pytest.raises(ModelError, match=f"^m.tree.json .*{message}"):
        opened(TEXT.replace(old, new, 1))


JUNK = (None, True, -1, 0, 1, 2, 1.5, 10**400, "", "size", "keep", "\x1b[2J", [], [[]], {}, {"": 1})


def damaged(rng):
    if rng.random() < 0.3:
        start = rng.randrange(len(TEXT))
        return TEXT[:start] + rng.choice(["", *'"{}[],:0\\']) + TEXT[start + rng.randrange(4) :]
    model = json.loads(TEXT)
    holders = [model]
    for holder in holders:
        items = holder.values() if isinstance(holder, dict) else holder
        holders.extend(item for item in items if isinstance(item, (dict, list)) and item)
    holder = rng.choice(holders)
    key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if rng.random() < 0.3:
        del holder[key]
    else:
        holder[key] = rng.choice([*JUNK, json.loads(json.dumps(rng.choice(holders)))])
    return json.dumps(model)


def test_a_damaged_file_is_refused_or_is_a_working_model():
    rng = random.Random(1)
    records = random_records(load(FROZEN), 1, 20)
    refused = 0
    for _ in range(2000):
        try:
            model = opened(damaged(rng))
        except ModelError as error:
            assert str(error).isprintable()
            refused += 1
            continue
        assert opened(to_json(model, HERE)) == model
        for record in records:
            try:
                assert model.predict(record) in model.classes
            except DataError as error:
                assert "must be a number" in str(error)
    assert 1000 < refused < 1900
