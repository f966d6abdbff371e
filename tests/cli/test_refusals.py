"""Bad input gets one message and status 2, and an interruption 130. Neither changes a file."""

import os

import pytest
from cli.command import edit, files, read, run, write

BUILD = "build golf.csv -o golf.py"
SCORE = "evaluate golf.csv --model golf.tree.json"
DIFF = "diff golf.tree.json golf.tree.json"


def refusal(line):
    before = files()
    result = run(line, 2, input=read("golf.csv"))
    assert result.stdout == ""
    assert files() == before
    return result.stderr


def message(line):
    (only,) = refusal(line).splitlines()
    assert only.startswith("error: ")
    return only


@pytest.mark.parametrize("command", ["build -o golf.py", "update golf.tree.json", "evaluate"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        ("", "is empty"),
        ("a,Result\n", "has a header, but no rows"),
        ("a,Result\n1,x\n2,y,z\n3,x\n", "row 3"),
        ("a,Result\n" + "".join(f"k,2024-01-{n + 10}\n" for n in range(20)), "looks like a date"),
        ("a,Result\n1,\n2,\n", "no row has a value"),
    ],
    ids=["absent", "empty", "header", "ragged", "dates", "unlabelled"],
)
def test_bad_data(golf, command, content, cause):
    if content is not None:
        write("bad.csv", content)
    text = message(f"{command} bad.csv")
    assert "bad.csv" in text and cause in text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (os.remove, "No such file"),
        (lambda name: write(name, read(name)[:400]), "Restore it"),
        (lambda name: write(name, read("golf.csv")), "is not a treegen model"),
        (lambda name: edit(name, '"treegen_model": 3', '"treegen_model": 99'), "Upgrade treegen"),
    ],
    ids=["absent", "corrupt", "foreign", "newer"],
)
def test_a_bad_model(golf, spoil, cause):
    spoil("golf.tree.json")
    lines = [f"{command} golf.tree.json" for command in ("emit", "show", "update", "check")]
    for line in (*lines, "predict golf.tree.json golf.csv", SCORE, DIFF):
        text = message(line)
        assert "golf.tree.json" in text and cause in text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{BUILD} --label Reslt", 'Did you mean "Result"?'),
        (f"{BUILD} --ignore humidty", 'Did you mean "humidity"?'),
        (f"{BUILD} --class-weight Plai=2", 'Did you mean "Play"?'),
        (f"{BUILD} --confidence 25", "--confidence must be between 0 and 1"),
        (f"{BUILD} --threads 0", "--threads must be at least 1"),
        (f"{BUILD} --stop-words none.txt", "none.txt"),
        (f"{BUILD} -o nowhere/golf.tcl", "there is no folder nowhere"),
        (f"{BUILD} -o golf.rb", "golf.rb: the extension does not say what to write"),
        (f"{BUILD} -o golf.sql --dialect oracle", "--dialect takes one of"),
        (f"{BUILD} --model golf.csv --force", "golf.csv is training data"),
        ("emit golf.tree.json -o new.py -o nowhere/golf.tcl", "there is no folder nowhere"),
        ("predict golf.tree.json 2025.csv", '2025.csv has no column "outlook"'),
        ("evaluate golf.csv --folds 1", "--folds must be at least 2"),
        (f"{SCORE} --folds 10 --sizes", "leave out --folds, --sizes."),
        (f"{SCORE} --ignore temp --weight temp", "leave out --ignore, --weight."),
        (f"{SCORE} --algorithm compact --no-prune", "leave out --algorithm, --no-prune."),
        (f"{DIFF} --data -", "cannot be a pipe"),
        (f"{DIFF} --no-header", "no --data to read, so leave out --no-header."),
        ("check golf.tree.json --encoding cp1252", "no --data to read, so leave out --encoding."),
        ("check golf.tree.json --threads 0", "--threads must be at least 1"),
        ("check golf.tree.json golf.tree.json --data - --min-accuracy 1", "cannot be a pipe"),
    ],
)
def test_a_bad_request(golf, line, cause):
    assert cause in message(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("build golf.csv --json", "--json needs -o"),
        (f"{BUILD} --class-weight Play", "CLASS=WEIGHT"),
        (f"{BUILD} --class-weight balanced --class-weight Play=2", "CLASS=WEIGHT"),
        ("update golf.tree.json --max-depth 0 --json --markdown", "Choose one"),
        (f"{DIFF} --json --markdown", "Choose one"),
        ("check golf.tree.json --data golf.csv", "go together"),
        ("check golf.tree.json --min-accuracy 0", "go together"),
        ("check golf.tree.json --data golf.csv --min-accuracy 90", "0.9, or 90%"),
        ("check golf.tree.json --data golf.csv --min-accuracy nan", "0.9, or 90%"),
    ],
)
def test_flags_that_do_not_fit(golf, line, cause):
    assert cause in refusal(line).splitlines()[-1]


def test_an_update_without_its_data_says_how_to_name_it():
    run("build - -o golf.py", input=read("golf.csv"))
    assert message("update golf.tree.json").endswith("treegen update golf.tree.json DATA")


@pytest.mark.parametrize(
    "line", ["build 2026.csv -o rules.py -o new.sql", "update rules.tree.json 2026.csv"]
)
@pytest.mark.parametrize(("name", "call"), [("fsync", 1), ("replace", 1), ("replace", 3)])
def test_ctrl_c_leaves_the_files_as_they_were(loans, monkeypatch, line, name, call):
    calls, real, before = [], getattr(os, name), files()

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(os, name, interrupted)
    result = run(line, 130)
    assert (result.stdout, result.stderr.splitlines()[-1]) == ("", "Interrupted.")
    assert files() == before
