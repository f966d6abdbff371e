"""Each learning and reading flag reaches the model."""

import json
import random
from pathlib import Path

import openpyxl
import pytest
from cli.command import read, rows, run, write
from support.cases import csv_text

import treegen


def built(line):
    run(f"build {line} --model m.json")
    return treegen.load("m.json")


def kinds(model):
    return {feature.name: feature.kind for feature in model.features}


@pytest.fixture
def noisy():
    """The label is whether a > 50, and is wrong in one case of seven."""
    chance = random.Random(1)
    cases = [(chance.randrange(100), chance.randrange(20)) for _ in range(300)]
    labelled = [(a, b, "ny"[(a > 50) != (chance.random() < 1 / 7)]) for a, b in cases]
    write("noisy.csv", csv_text([("a", "b", "y"), *labelled]))


def test_label():
    assert built("golf.csv --label ' WINDY'").classes == ("no", "yes")


@pytest.mark.parametrize(
    ("algorithm", "smaller", "larger"),
    [
        ("c45", "--categorical b --ignore a", "--categorical b --ignore a --no-prune"),
        ("id3", "--prune", ""),
        ("id3", "--prune --confidence 0.01", "--prune --confidence 0.9"),
        ("id3", "--min-cases 20", ""),
    ],
)
def test_flags_that_make_a_tree_smaller(noisy, algorithm, smaller, larger):
    small, large = (built(f"noisy.csv --algorithm {algorithm} {f}") for f in (smaller, larger))
    assert small.leaf_count < large.leaf_count


def test_the_size_before_pruning_is_that_of_the_unpruned_tree(noisy):
    summary = json.loads(run("build noisy.csv --algorithm id3 --prune --json -o m.py").stdout)
    unpruned = built("noisy.csv --algorithm id3")
    assert summary["unpruned"] == {
        "leaves": unpruned.leaf_count,
        "errors": unpruned.training_errors,
    }
    assert summary["pruned"]["errors"] > summary["unpruned"]["errors"]


@pytest.mark.parametrize("algorithm", ["compact", "c45", "id3"])
@pytest.mark.parametrize("limit", ["--max-leaves 2", "--max-depth 1"])
def test_limits(algorithm, limit):
    assert built(f"2025.csv --algorithm {algorithm} {limit}").leaf_count == 2


@pytest.mark.parametrize(("criterion", "root"), [("gain", "many"), ("gain-ratio", "few")])
def test_criterion(criterion, root):
    # `many` tells the label in eight branches, and `few` almost does in two.
    cases = [(f"v{i % 8}", "pq"[i % 2 if i else 1], "rs"[i // 32], "ny"[i % 2]) for i in range(64)]
    write("t.csv", csv_text([("many", "few", "none", "y"), *cases]))
    assert built(f"t.csv --algorithm c45 --criterion {criterion}").trees[0][0].test.feature == root


@pytest.mark.parametrize(
    ("flags", "weights"),
    [
        ("", {"a=b": 1, "c": 3}),
        ("--class-weight balanced", {"a=b": 2, "c": 2}),
        ("--class-weight a=b=5 --class-weight c=0.5", {"a=b": 5, "c": 1.5}),
        ("--weight n", {"a=b": 7, "c": 6}),
        ("--weight n --class-weight c=2", {"a=b": 7, "c": 12}),
    ],
)
def test_weights(flags, weights):
    write("t.csv", "x,n,y\nk,7,a=b\nk,1,c\nk,2,c\nk,3,c\n")
    assert built(f"t.csv {flags}").trees[0][0].tally.weights == pytest.approx(weights)


def test_cascade():
    model = built("2025.csv --cascade")
    labels = [{node.label for node in tree} - {None} for tree in model.trees]
    assert labels == [{"decline"}, {"refer"}, {"approve"}]


def test_column_types():
    write("t.csv", "a,b,c,d,e,y\n01,1,p,u,u,no\n02,2,q,v,v,yes\n")
    assert kinds(built("t.csv")) == dict.fromkeys("acde", "category") | {"b": "number"}
    model = built("t.csv --numeric a --categorical b --text c --ignore d --ignore e")
    assert kinds(model) == {"a": "number", "b": "category", "c": "text"}


@pytest.mark.parametrize(("flag", "classes"), [("", ("n", "y")), ("--keep-case", ("Y", "n", "y"))])
def test_keep_case(flag, classes):
    write("t.csv", "x,label\n1,y\n2,y\n3,Y\n4,n\n")
    assert built(f"t.csv {flag}").classes == classes


def test_stop_words():
    write("t.csv", "x,y\n" + "win cash,spam\nwin cash,spam\nwin,spam\nhello,ham\n" * 3)
    write("stop.txt", "win\nhello\n")
    line = "t.csv --text x --algorithm id3"
    assert built(line).trees[0][0].test.word in ("win", "hello")
    assert built(f"{line} --stop-words stop.txt").trees[0][0].test.word == "cash"


def test_sample():
    assert built("2025.csv --sample 50").case_count == 50


def as_workbook(text):
    book = openpyxl.Workbook()
    book.active.append(["other", "table"])
    book.active.append(["a", "b"])
    sheet = book.create_sheet("days")
    for line in text.splitlines():
        sheet.append(line.split(","))
    book.save("odd")
    return Path("odd").read_bytes()


@pytest.mark.parametrize(
    ("flags", "saved"),
    [
        ("--delimiter '~'", lambda text: text.replace(",", "~").encode()),
        ("--encoding utf-16", lambda text: text.encode("utf-16")),
        ("--no-header", lambda text: text.partition("\n")[2].encode()),
        ("--missing gone --missing lost", lambda text: text.replace(",65,", ",gone,").encode()),
        ("--sheet days", as_workbook),
        ("--format jsonl", lambda text: "\n".join(["{}", *map(json.dumps, rows(text))]).encode()),
    ],
)
def test_each_command_reads_as_it_is_told(flags, saved):
    Path("odd").write_bytes(saved(read("golf.csv")))
    run(f"build odd {flags} --algorithm id3 -o odd.py")
    before = read("odd.tree.json")
    assert treegen.load("odd.tree.json").case_count == 14
    run("update odd.tree.json")
    assert read("odd.tree.json") == before
    assert len(rows(run(f"predict odd.tree.json odd {flags}").stdout)) >= 14
    assert "on 14 cases" in run(f"evaluate odd {flags} --algorithm id3 --folds 2").stdout
    assert "0 flip" in run(f"diff odd.tree.json odd.tree.json --data odd {flags}").stdout
    assert "100.00%" in run(f"check odd.tree.json --data odd --min-accuracy 1 {flags}").stderr


@pytest.mark.parametrize(("mark", "label"), [(".", "high"), (",", "low")])
def test_decimal(mark, label):
    write("t.csv", "x;y\n1.000;low\n3.000;high\n")
    assert built(f"t.csv --decimal {mark} --algorithm id3").predict({"x": 50}) == label
