"""What reaches a terminal, a pipe and a full disk."""

import os
import pty
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from cli.command import files, read, run, start, write
from support.cases import csv_text

HOSTILE = "a\x1b[31m\x1b]0;title\x07\x9b2J\u202e\x08\x7fz"
# Progress waits for work to grow long, which a test should not.
IMPATIENT = """
from treegen.cli import main, terminal
terminal._progress_bar = terminal._ProgressBar(patience_seconds=0)
main.run()
"""


def on_terminal(line, *streams):
    """What the terminal shows, and what went to standard output and error apart from it."""
    screen, device = pty.openpty()
    places = {name: device if name in streams else subprocess.PIPE for name in ("stdout", "stderr")}
    command = [sys.executable, "-c", IMPATIENT, *shlex.split(line)]
    process = subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **places)
    os.close(device)
    shown = b""
    # Linux reports the end of a terminal's output as an error.
    with open(screen, "rb", buffering=0) as reader, suppress(OSError):
        while chunk := reader.read(4096):
            shown += chunk
    rest = process.communicate()
    assert process.returncode == 0
    return shown.decode(), *rest


@pytest.fixture
def hostile():
    cases = [(HOSTILE, "", HOSTILE), ("plain", "", "other"), (HOSTILE.upper(), "", HOSTILE)]
    write(f"{HOSTILE}.csv", csv_text([(f"x{HOSTILE}", f"e{HOSTILE}", f"y{HOSTILE}"), *cases * 4]))
    return shlex.quote(f"{HOSTILE}.csv"), shlex.quote(HOSTILE)


def is_inert(text):
    return text.replace("\n", "").isprintable()


def test_users_text_is_inert_in_every_report(hostile, golf):
    data, name = hostile
    model = f"{name}.tree.json"
    for line, status in [
        (f"build {data} --algorithm id3 -o {name}.py", 0),
        (f"build {data} --max-depth 0 --json -o stump.py", 0),
        (f"build {data} --algorithm id3", 0),
        (f"emit {model} -o {name}.tcl", 0),
        (f"show {model}", 0),
        (f"show {model} --json", 0),
        (f"evaluate {data} --folds 2", 0),
        (f"evaluate {data} --model {model} --json", 0),
        (f"diff golf.tree.json {model}", 1),
        (f"diff stump.tree.json {model} --data {data} --markdown", 1),
        (f"update {model} --max-depth 0", 0),
        (f"check {model} --data {data} --min-accuracy 1", 1),
        (f"predict golf.tree.json {data}", 2),
        (f"show {name}", 2),
        (f"build {data} --label {name}", 2),
        (f"build {data} --class-weight {name}{name}{name}=2", 2),
        (f"build {data} -o {name}/rules.py", 2),
    ]:
        output = run(line, status).output
        assert is_inert(output), line
        assert re.search(r"\\x1b|\\u001b", output), line


def test_predict_escapes_cells_for_a_terminal_only(hostile):
    data, _ = hostile
    run(f"build {data} --algorithm id3 --model m.json")
    shown, *_ = on_terminal(f"predict m.json {data}", "stdout")
    assert is_inert(shown.replace("\r\n", "\n"))
    assert shown.count("\n") == 13 and "plain,,other,other\r\n" in shown
    assert f"\n{HOSTILE},".encode() in run(f"predict m.json {data}").stdout_bytes


def test_progress_shows_on_a_terminal_and_nowhere_else():
    line = "evaluate golf.csv --folds 2"
    shown, report, _ = on_terminal(line, "stderr")
    assert "Fold 2 of 2" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l"), "the cursor is shown again"
    assert report.decode() == run(line).stdout
    shown, _, notes = on_terminal(line, "stdout")
    assert (shown.replace("\r\n", "\n"), notes) == (report.decode(), b"")


@pytest.mark.parametrize("line", ["show golf.tree.json", "predict golf.tree.json golf.csv"])
def test_a_closed_pipe_ends_the_command_quietly(golf, line):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(line, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


@pytest.mark.parametrize("line", ["show golf.tree.json", "predict golf.tree.json golf.csv"])
def test_a_full_disk_gets_one_message(golf, line):
    with open("/dev/full", "wb") as full:
        process = start(line, stdout=full)
    message = b"error: Cannot write to standard output: No space left on device.\n"
    assert (process.communicate()[1], process.returncode) == (message, 2)


def test_ctrl_c_stops_a_process_that_waits_for_data(golf):
    os.mkfifo("slow.csv")
    before = files()
    process = start("build slow.csv -o golf.py")
    # Opening returns once the command is reading.
    with open("slow.csv", "w") as pipe:
        pipe.write(read("golf.csv"))
        pipe.flush()
        process.send_signal(signal.SIGINT)
    assert (process.communicate(), process.returncode) == ((b"", b"Interrupted.\n"), 130)
    assert files() == before
