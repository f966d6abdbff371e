"""Data comes in one way: bytes to cells, cells to typed columns, then a Dataset."""

import ast
from pathlib import Path

import pytest
from support.cases import load, saved

import treegen.data
from treegen.data.notes import collected, collecting, note
from treegen.data.records import read_records
from treegen.model.recipe import ReadOptions

PACKAGE = Path(treegen.data.__file__).parent
CELLS = {"arrays", "block", "names", "notes"}
# What each part may import. The modules that are not listed put the parts together.
ALLOWED = {
    **dict.fromkeys(CELLS, CELLS),
    "readers": {*CELLS, "readers"},
    "sources": {*CELLS, "readers"},
    "sampling": CELLS,
    "infer": {*CELLS, "infer", "dataset", "fingerprint"},
    "dataset": set(),
    "canonical": {"dataset"},
}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (prefix + alias.name for alias in node.names)
            yield from (name.split(".")[2] for name in names if name.startswith("treegen.data."))


@pytest.mark.parametrize("part", sorted(ALLOWED))
def test_imports_run_one_way(part):
    for path in list((PACKAGE / part).rglob("*.py")) or [PACKAGE / f"{part}.py"]:
        assert set(imported_parts(path)) <= ALLOWED[part], path


def test_interleaved_readings_keep_their_own_notes(tmp_path):
    text = "Title\n\nx,y\n1,a\n2,b\n"
    paths = [saved(tmp_path, text, name) for name in ("one.csv", "two.csv")]
    with collecting():
        note("outer")
        readings = [read_records(path, [], ReadOptions()) for path in paths]
        for path, batches in zip(paths, readings):
            assert next(batches).notes == (f"Skipped 2 rows above the header of {path}.",)
        assert len(load(paths[0]).notes) == 1
        assert collected() == ("outer",)
