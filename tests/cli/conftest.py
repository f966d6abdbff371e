import shutil

import pytest
from cli.command import run
from support.places import EXAMPLES, GOLF


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The working folder, with golf.csv and the loans of 2025.csv and 2026.csv."""
    folder = shutil.copytree(EXAMPLES / "loans", tmp_path / "project")
    shutil.copy(GOLF, folder)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def golf():
    run("build golf.csv --algorithm c45 -o golf.py")


@pytest.fixture
def loans():
    """Low incomes are declined and high debts referred. 2026 also refers business loans."""
    run("build 2025.csv -o rules.py -o rules.tcl")
