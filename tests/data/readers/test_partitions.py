"""Tables that are folders."""

import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from support.cases import assert_reads_back, cases, load, saved

import treegen
from treegen.errors import DataError


def test_folder_names_are_columns(tmp_path):
    table = {"year": [2023, 2024, 2024], "town": ["a/b c", None, "d=e"], "x": [1, 2, 3]}
    pq.write_to_dataset(pa.table(table | {"y": list("pqp")}), tmp_path, ["year", "town"])
    saved(tmp_path, "", "_SUCCESS")
    saved(tmp_path, "\0", "year=2023/.part.crc")
    dataset = load(tmp_path)
    assert cases(dataset) == table | {"town": ["a/b c", "", "d=e"], "y": list("pqp")}
    assert dataset.label == "y"
    assert_reads_back(dataset, dataset.examples)


def test_a_files_own_column_wins(tmp_path):
    saved(tmp_path, "k,y\n01,p\n", "k=1/a.csv")
    saved(tmp_path, "k,y\n02,q\n", "k=2/a.csv")
    assert cases(load(tmp_path)) == {"k": ["01", "02"], "y": ["p", "q"]}


def delta_table(folder, **columns):
    write_deltalake(
        folder, pa.table(columns), partition_by=["k"], mode="append", schema_mode="merge"
    )
    return folder


def amend_log(folder, change):
    """Changes each action of the first commit, as another writer might have written it."""
    path = folder / f"_delta_log/{0:020}.json"
    actions = list(map(json.loads, path.read_text().splitlines()))
    for action in actions:
        change(action)
    path.write_text("\n".join(map(json.dumps, actions)))


def test_only_the_current_rows_of_a_delta_table_or_its_partition_are_read(tmp_path):
    delta_table(tmp_path, k=["a b/%", "c", "c"], x=[1, 2, 3], y=list("pqp"))
    DeltaTable(tmp_path).create_checkpoint()
    DeltaTable(tmp_path).delete("x = 2")
    assert cases(load(tmp_path)) == {"k": ["a b/%", "c"], "x": [1, 3], "y": ["p", "p"]}
    assert cases(load(tmp_path / "k=c"))["x"] == [3]


@pytest.mark.parametrize("engine", [None, "duckdb"])
def test_a_delta_partition_is_in_the_log_and_a_table_may_gain_a_column(tmp_path, engine):
    delta_table(tmp_path, k=["007", "7"] * 20, y=["p", "q"] * 20)
    (tmp_path / "k=007").rename(tmp_path / "a1")
    amend_log(
        tmp_path,
        lambda a: "add" in a and a["add"].update(path=a["add"]["path"].replace("k=007", "a1")),
    )
    delta_table(tmp_path, k=["7"] * 4, y=["q"] * 4, gained=[1.5, 2.5] * 2)
    model = treegen.learn(tmp_path, label="y", engine=engine)
    assert [(f.name, f.values) for f in model.features] == [("gained", ()), ("k", ("007", "7"))]
    assert (model.case_count, model.predict({"k": "007"}), model.predict({"k": "7"})) == (
        44,
        "p",
        "q",
    )


DELETED_ROWS = {
    "storageType": "i",
    "pathOrInlineDv": "^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L",
    "sizeInBytes": 44,
    "cardinality": 6,
}


def with_features(*names):
    return {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": names,
        "writerFeatures": names,
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"protocol": with_features("deletionVectors"), "add": {"deletionVector": DELETED_ROWS}},
            "deletion vectors",
        ),
        ({"protocol": with_features("somethingNew")}, "cannot be read.*somethingNew"),
        ({"add": {"path": "../other.parquet"}}, "outside its folder"),
        ({"metaData": {"schemaString": "7"}}, "cannot be read"),
    ],
)
def test_a_delta_table_that_would_be_misread_is_refused(changes, message, tmp_path):
    delta_table(tmp_path, k=["a"] * 40, x=range(40), y=["p", "q"] * 20)
    amend_log(tmp_path, lambda action: [action[key].update(changes.get(key, {})) for key in action])
    with pytest.raises(DataError, match=f"The Delta table .*{message}"):
        load(tmp_path)


def test_a_delta_table_with_mapped_columns_is_refused(tmp_path):
    mapped = {"delta.columnMapping.mode": "name"}
    write_deltalake(tmp_path, pa.table({"x": [1, 2], "y": ["p", "q"]}), configuration=mapped)
    with pytest.raises(DataError, match="maps its columns"):
        load(tmp_path)


def test_a_delta_table_names_its_extra(tmp_path, monkeypatch):
    delta_table(tmp_path, k=["a"], y=["p"])
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(DataError, match=r"\[delta\]"):
        load(tmp_path)


@pytest.mark.parametrize("mark", [".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
def test_other_versioned_tables_are_refused(mark, tmp_path):
    saved(tmp_path, "", mark)
    saved(tmp_path, "x,y\n1,p\n", "data/k=1/a.csv")
    for folder in tmp_path, tmp_path / "data/k=1":
        with pytest.raises(DataError, match="(Hudi|Iceberg) table"):
            load(folder)
