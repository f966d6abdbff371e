"""The compiled kernels: their measures, their shortcuts, and their uncompiled twin."""

import math
import os
import random
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from support.cases import csv_text, load, saved
from support.places import EXAMPLES, ROOT
from support.planted import loans

import treegen
from treegen.learner import tuning
from treegen.learner.kernel import criterion
from treegen.learner.kernel import grow as growing
from treegen.learner.kernel.constants import (
    LARGEST_BRANCH,
    LOW,
)
from treegen.learner.kernel.matrix import matrix_of
from treegen.learner.kernel.parameters import Parameters

UNCOMPILED_MEASURES = """
import json, sys
from support.cases import load
from treegen.learner.kernel.constants import LARGEST_BRANCH
from treegen.learner.kernel.sorting import sorted_cases
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.matrix import matrix_of
from treegen.learner.kernel.splitter import Splitter

for parts in json.loads(sys.argv[1]):
    matrix = matrix_of(load([
        {"x": f"part {p}", "y": f"class {c}"}
        for p, part in enumerate(parts) for c, count in enumerate(part) for _ in range(count)
    ]))
    splitter = Splitter(matrix, Parameters(LARGEST_BRANCH, by_ratio=False, min_cases=1))
    splitter.use(matrix, sorted_cases(matrix, None))
    splitter.enter(0, len(matrix))
    splitter.best_feature()
    bits = splitter.criterion.impurity, splitter.test_bits[0], splitter.test_split_bits[0]
    print(*(each / len(matrix) for each in bits))
"""


@pytest.fixture(scope="module")
def uncompiled(tmp_path_factory):
    """Runs Python on a copy of the source that has no compiled module."""
    folder = tmp_path_factory.mktemp("uncompiled")
    for name in ("treegen", "templates"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.so", "*.pyd"))

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=folder, env=env, encoding="utf-8")

    assert (
        python("-c", "import treegen.learner.kernel.criterion as c; print(c.COMPILED)") == "False\n"
    )
    return python


def test_the_worked_measures(uncompiled):
    """The splitter's figures are private to compiled code, so its source is run."""
    tables = [[[3, 7, 2]], [[3, 4]], [[0, 3], [1, 1], [2, 0]], [[2, 3], [4, 0], [3, 2]]]
    printed = uncompiled("-c", UNCOMPILED_MEASURES, [*tables, [[3, 3], [6, 2]]])
    three, two, parts, outlook, windy = [list(map(float, x.split())) for x in printed.splitlines()]
    assert three[0] == pytest.approx(1.384, abs=5e-4)
    assert two[0] == pytest.approx(0.98523, abs=5e-6)
    assert parts[0] - parts[1] == pytest.approx(0.286, abs=5e-4)
    assert [outlook[1], outlook[1] / outlook[2]] == pytest.approx([0.247, 0.156], abs=5e-4)
    assert [windy[1], windy[1] / windy[2]] == pytest.approx([0.048, 0.049], abs=5e-4)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "compact"])
def test_both_modes_give_the_same_bytes(uncompiled, tmp_path, algorithm):
    draw = random.Random(0)
    cases = loans(60 if algorithm == "compact" else 300, noise=0.3)
    rows = [[x if draw.random() > 0.1 else "" for x in case.values()] for case in cases]
    table = saved(tmp_path, csv_text([list(cases[0]), *rows]))
    for data in ([table], sorted((EXAMPLES / "mail").iterdir())):
        source = uncompiled("-m", "treegen", "build", *data, "--algorithm", algorithm)
        assert source == treegen.emit(treegen.learn(data, algorithm=algorithm))


def test_both_modes_count_bins_alike(uncompiled, tmp_path):
    script = """
import sys, treegen
from treegen.learner.kernel import histogram
histogram.CELLS_A_COUNT, histogram.MOST_BINS = 0, 4
print(treegen.emit(treegen.learn(sys.argv[1], positive="refer", max_depth=3)), end="")
"""
    cases = loans(60)
    table = saved(tmp_path, csv_text([cases[0], *map(dict.values, cases)]))
    source = subprocess.check_output([sys.executable, "-c", script, table], encoding="utf-8")
    assert "if income" in source and uncompiled("-c", script, table) == source


def entropy_bits(cases):
    totals = Counter()
    for case in cases:
        totals[case["y"]] += case["w"]
    return sum(-weight * math.log2(weight / totals.total()) for weight in totals.values())


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_never_skip_the_best_cut(seed):
    draw = random.Random(seed)
    classes, lean = draw.choice([2, 3, 12]), draw.choice([0, 0.3, 3])
    weights = draw.choice([[1], [0.05, 1, 7.5]])
    cases = [
        {"x": x, "w": draw.choice(weights), "y": f"c{int(lean * x / 40 + draw.random() * classes)}"}
        for x in draw.choices(range(80), k=300)
    ]

    def remaining(cut):
        sides = ([case for case in cases if (case["x"] <= cut) == side] for side in (True, False))
        return sum(map(entropy_bits, sides))

    matrix = matrix_of(load(cases, weight="w"))
    root = growing.grow(matrix, Parameters(LARGEST_BRANCH, False, 0, max_depth=1)).nodes[0]
    assert remaining(matrix.levels[root[LOW]]) == pytest.approx(min(map(remaining, range(80))))


@pytest.mark.parametrize("algorithm", ["id3", "c45", "compact"])
def test_tasks_and_threads_change_nothing(monkeypatch, algorithm):
    draw = random.Random(1)
    cases = [
        case | {"debt": None} if draw.random() < 0.2 else case for case in loans(8000, noise=0.3)
    ]
    monkeypatch.setattr(tuning, "SYNTHETIC_A_CASE", 0)
    whole = treegen.learn(cases, algorithm=algorithm, prune=False, threads=1)
    monkeypatch.setattr(growing, "_QUOTA", 3000)
    assert treegen.learn(cases, algorithm=algorithm, prune=False, threads=4).trees == whole.trees


def test_only_an_uncompiled_install_needs_cython(uncompiled):
    script = f"""
import sys, treegen
sys.modules["cython"] = None
try:
    print(treegen.learn({str(ROOT / "examples/golf.csv")!r}).label)
except treegen.TreegenError as error:
    print(error)
"""
    assert "pip install Cython" in uncompiled("-c", script)
    if criterion.COMPILED:
        assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Result\n"
