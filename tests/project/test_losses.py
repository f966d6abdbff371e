"""No command loses a file, a policy or a flag without being told to."""

import os
import signal
import time
from pathlib import Path

import pandas as pd
import pytest
from cli.command import edit, files, read, rows, run, start, write
from support.applications import applications, saved

import treegen

COSTS = "true,approve,decline,refer\napprove,0,1,1\ndecline,1,0,1\nrefer,1,1,0\n"


@pytest.fixture(autouse=True)
def tables(project):
    for seed, name in enumerate(["d.csv", "held-out.csv", "other.csv"]):
        saved(applications(150, seed), name)
    saved(applications(150, 9).drop(columns="y"), "new.csv")


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_predict_replaces_earlier_predictions_even_of_another_model(kind):
    run("build d.csv -o r.py")
    run(f"predict r.tree.json new.csv -o out.{kind}")
    first = Path(f"out.{kind}").read_bytes()
    run("update r.tree.json other.csv --fresh")
    run(f"predict r.tree.json held-out.csv --explain -o out.{kind}")
    assert Path(f"out.{kind}").read_bytes() != first


def test_predict_replaces_other_files_only_by_force_and_its_own_data_never():
    run("build d.csv --test held-out.csv -o r.py")
    run("predict r.tree.json new.csv -o corrected.csv")
    edit("corrected.csv", "approve", "refer")
    before = files()
    for name in "other.csv", "corrected.csv":
        assert "--force" in run(f"predict r.tree.json new.csv -o {name}", status=2).stderr
    for name in "d.csv", "held-out.csv", "new.csv":
        run(f"predict r.tree.json new.csv --force -o {name}", status=2)
    assert files() == before
    run("predict r.tree.json new.csv --force -o other.csv")
    assert read("other.csv") == run("predict r.tree.json new.csv").stdout


def test_save_replaces_only_a_model():
    model, before = treegen.learn("d.csv"), read("other.csv")
    with pytest.raises(treegen.OutputError, match="is not a model"):
        treegen.save(model, "other.csv")
    assert read("other.csv") == before
    for force in True, False:
        treegen.save(model, "other.csv", force=force)
    assert treegen.load("other.csv") == model


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_predict_leaves_no_rows_anywhere(stop, tmp_path):
    run("build d.csv -o r.py")
    saved(pd.concat([applications(1000, 1)] * 100), "big.csv")
    before, scratch = set(files()), tmp_path / "scratch"
    scratch.mkdir()
    with start(
        "predict r.tree.json big.csv -o out.xlsx",
        {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(scratch.glob("*/*")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait() == 128 + stop
    assert (set(files()), os.listdir(scratch)) == (before, [])


def test_a_build_does_not_drop_a_policy_unless_forced():
    write("p.toml", 'never_test = ["sex"]')
    run("build d.csv --policy p.toml -o r.py")
    before = files()
    assert "--policy p.toml" in run("build d.csv -o r.py", status=2).stderr
    run("build d.csv --policy p.toml -o r.py")
    assert files() == before
    run("build d.csv -o r.py --force")
    assert treegen.load("r.tree.json").policy.never_test == ()


def test_a_forbidden_column_stays_so_when_its_header_changes_case():
    write("p.toml", 'never_test = ["sex"]')
    run("build d.csv --policy p.toml -o r.py")
    today = applications(300, 1)
    saved(
        today.assign(y=today.sex.map({"f": "approve", "m": "decline"})).rename(columns=str.title),
        "d.csv",
    )
    run("update r.tree.json")
    assert "sex" not in [f.name.lower() for f in treegen.load("r.tree.json").tested_features]
    run("check r.tree.json")
    for flag in "--fresh", "--max-leaves 3":
        assert 'Did you mean "Sex"' in run(f"update r.tree.json {flag}", status=2).stderr


@pytest.mark.parametrize(
    ("flag", "first", "second"),
    [
        ("costs", COSTS, COSTS.replace("decline,1,0,1", "decline,90,0,90")),
        ("stop-words", "a", "a b"),
    ],
)
def test_an_edited_file_of_an_option_fails_the_check_and_is_read_by_the_update(flag, first, second):
    write("given.csv", first)
    run(f"build d.csv --{flag} given.csv -o r.py")
    write("given.csv", first + "\n")
    run("check r.tree.json")
    write("given.csv", second)
    assert [each.kind for each in treegen.check("r.tree.json").findings] == ["option changed"]
    run("update r.tree.json")
    run("check r.tree.json")
    run(f"build d.csv --{flag} given.csv --model fresh.json")
    updated, fresh = (treegen.load(name).recipe for name in ("r.tree.json", "fresh.json"))
    assert (updated.learning, updated.cases) == (fresh.learning, fresh.cases)
    os.rename("given.csv", "moved.csv")
    assert "was not checked" in run("check r.tree.json").stderr
    assert "own copy" in run("update r.tree.json").stderr
    run(f"update r.tree.json --drop {flag}")
    assert treegen.load("r.tree.json").recipe.option_files == ()


def test_an_option_s_file_outside_the_project_is_not_opened_unasked():
    write("../costs.csv", COSTS)
    run("build d.csv --costs ../costs.csv -o r.py")
    write("../costs.csv", "not a table of costs")
    assert "outside the project" in run("update r.tree.json").stderr


def test_an_edited_test_file_fails_the_check():
    run("build d.csv --test held-out.csv -o r.py")
    run("check r.tree.json")
    saved(applications(151, 5), "held-out.csv")
    assert "held-out figures" in run("check r.tree.json", status=1).stdout
    run("update r.tree.json")
    run("check r.tree.json")


@pytest.mark.parametrize(
    "flags",
    [
        "--label y --label sex",
        "--max-leaves=3 --max-leaves 4",
        "--prune --no-prune",
        "--class-weight refer=2 --class-weight refer=3",
        "--ordered sex=f,m --ordered sex=m,f",
        "--date-format %d/%m/%Y --date-format %m/%d/%Y",
    ],
)
def test_a_flag_does_not_overrule_itself(flags):
    assert flags.split()[0].partition("=")[0] in run(f"build d.csv {flags}", status=2).stderr


def test_a_key_that_comes_late_is_kept_or_refused(monkeypatch):
    monkeypatch.setattr("treegen.data.readers.objects.BLOCK_ROWS", 100)
    run("build d.csv -o r.py")
    lines = applications(150, 3).to_json(orient="records", lines=True).rstrip()
    write("new.jsonl", lines := lines.removesuffix("}") + ', "remark": "late"}')
    assert rows(run("predict r.tree.json new.jsonl").stdout)[-1]["remark"] == "late"
    assert "would be lost" in run("predict r.tree.json -", status=2, input=lines).stderr


def test_fractions_are_not_taken_for_the_percentages_that_were_learned():
    model = treegen.learn([{"rate": f"{i}%", "y": i > 50} for i in range(100)] * 2)
    with pytest.raises(treegen.DataError, match="% sign"):
        treegen.predict(model, [{"rate": i / 10} for i in range(10)])
    assert treegen.predict(model, [{"rate": f"{i / 10}%"} for i in range(10)]) == [False] * 10


def test_neither_another_model_s_build_nor_save_drops_a_policy():
    write("p.toml", 'never_test = ["sex"]')
    run("build d.csv --policy p.toml -o r.py --model m.tree.json")
    before, model = files(), treegen.learn("d.csv")
    assert "keep to a policy" in run("build d.csv -o r.py", status=2).stderr
    with pytest.raises(treegen.OptionError, match="has a policy"):
        treegen.save(model, "m.tree.json")
    with pytest.raises(treegen.OutputError, match="is not a model"):
        treegen.save(model, "r.py")
    assert files() == before
