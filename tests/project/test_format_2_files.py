"""Files, pickles and estimators that the second release stored. Never make them again."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from cli.command import read, rows

import treegen

STORED = Path(__file__).with_name("format_2")


@pytest.mark.parametrize("name", ["claims", "rents"])
def test_a_model_keeps_its_answers_and_its_rules(name, project):
    shutil.copytree(STORED, project, dirs_exist_ok=True)
    old, records = treegen.load(f"{name}.tree.json"), rows(read(f"{name}.csv"))[:60]
    for model in old, pickle.loads(Path(f"{name}.pickle").read_bytes()):
        answers = list(map(model.score if model.has_scores else model.predict, records))
        assert answers == json.loads(read("answers.json"))[name]
    assert [each.kind for each in treegen.check(f"{name}.tree.json").findings] == ["unchecked"]
    assert treegen.update_files(f"{name}.tree.json").new.trees == old.trees


def test_an_update_takes_the_values_of_untested_columns_out(project):
    shutil.copytree(STORED, project, dirs_exist_ok=True)
    assert "north" in read("claims.tree.json")
    treegen.update_files("claims.tree.json")
    assert "north" not in read("claims.tree.json")


def test_the_sql_of_a_database_s_model_still_reads_moments_in_utc(project):
    saved = json.loads((STORED / "claims.tree.json").read_text())
    saved["recipe"]["database"] = {"engine": "duckdb"}
    Path("m.json").write_text(json.dumps(saved))
    assert "timezone('UTC'" in treegen.emit(treegen.load("m.json"), "sql")


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_the_estimators_keep_their_answers():
    fitted = pickle.loads((STORED / "estimators.pickle").read_bytes())
    assert [each.predict([[0, 1], [8, 1]]).tolist() for each in fitted] == [[False, True], [0, 10]]
