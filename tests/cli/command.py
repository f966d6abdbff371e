"""Running the command, in this process or in its own, and looking at what it left."""

import csv
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from treegen.cli.main import main

TREEGEN = [sys.executable, "-m", "treegen"]


def run(line, status=0, input=None):
    """The result of a command that must end with this status, and raise nothing."""
    result = CliRunner().invoke(
        main, shlex.split(line), input, catch_exceptions=False, prog_name="treegen"
    )
    assert result.exit_code == status, result.output
    return result


def start(line, env=(), **streams):
    """The command in a process of its own, whose output is buffered as a user's is."""
    environment = os.environ | {"PYTHONUNBUFFERED": ""} | dict(env)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([*TREEGEN, *shlex.split(line)], env=environment, **streams)


def files(folder="."):
    """Everything under the folder, with each file's content."""
    found = Path(folder).rglob("*")
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in found}


def read(name):
    return Path(name).read_text(encoding="utf-8")


def write(name, text):
    Path(name).write_bytes(text.encode())


def edit(name, old, new):
    assert old in read(name)
    write(name, read(name).replace(old, new))


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def emitted(source):
    """The names that emitted Python defines."""
    names = {}
    exec(source, names)  # noqa: S102
    return names
