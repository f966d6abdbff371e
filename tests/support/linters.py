"""The tools that emitted code must satisfy, each run once over a folder."""

import ast
import os
import sys
from pathlib import Path

from support.places import program
from support.runners import output_of


def assert_clean_python(folder):
    """With each tool's defaults, not this project's settings."""
    tool = [sys.executable, "-m"]
    output_of(*tool, "ruff", "check", "--isolated", "--no-cache", ".", cwd=folder)
    output_of(
        *tool, "black", "--config", os.devnull, "--no-cache", "-W1", "--diff", "--check", folder
    )
    output_of(*tool, "mypy", "--config-file=", "--strict", ".", cwd=folder)
    for path in folder.rglob("*.py"):
        ast.parse(path.read_bytes(), feature_version=(3, 8))


def assert_clean_javascript(folder):
    modules = sorted(folder.rglob("*.mjs"))
    output_of(program("tsc"), "--checkJs", "--strict", "--noEmit", *modules, cwd=folder)


def oldest_python():
    """Python 3.8, from pyenv or else the PATH."""
    root = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return next(root.glob("versions/3.8.*/bin/python"), None) or program("python3.8")
