"""The procmail recipe of docs/mail.md, run by procmail."""

import mailbox
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.places import EXAMPLES

pytestmark = pytest.mark.skipif(not shutil.which("procmail"), reason="needs procmail")
MESSAGE = b"From a@example.com Mon Jan  1 10:00:00 2024\nSubject: Alert: disk full\n\nHello\n"


@pytest.fixture
def home(tmp_path):
    manual = (EXAMPLES.parent / "docs/mail.md").read_text(encoding="utf-8")
    (home := tmp_path / "my home").mkdir()
    (home / "Mail").mkdir()
    (home / "rc").write_text(re.search(r"(?s)`~/\.procmailrc`:\n\n```\n(.*?)```", manual)[1])
    (home / "rc").chmod(0o600)
    return home


def delivered(home):
    """Where the message went. Every mailbox that procmail may fall back on lies in the home."""
    before = set(home.parent.rglob("*"))
    settings = [f"HOME={home}", f"DEFAULT={home}/default", f"ORGMAIL={home}/default"]
    settings += [f"PATH={Path(sys.executable).parent}:/usr/bin:/bin", "SHELL=/bin/sh"]
    command = ["procmail", "-m", *settings, home / "rc"]
    subprocess.run(command, input=MESSAGE, cwd=home, check=True, capture_output=True, timeout=30)
    (path,) = set(home.parent.rglob("*")) - before
    box = mailbox.mbox(path)
    assert [message["subject"] for message in box] == ["Alert: disk full"]
    box.close()
    return str(path.relative_to(home))


@pytest.mark.parametrize(
    "label",
    [
        *("Old Bills", "two  spaces", "Entw\u00fcrfe", "it's", 'a "b"', "-n", "*", "R&D; more"),
        *("|pipe", "!bang", "$HOME", "`pwd`", "a\\b", "#1", "{", "Work/Bills", "../up", ".."),
    ],
)
@pytest.mark.slow
def test_a_label_names_one_mailbox_in_the_mail_folder(label, home):
    (home / "sort_mail.py").write_text(f"print({label!a})")
    assert delivered(home) == f"Mail/{label.replace('/', '_')}.mbox"


def test_mail_goes_to_the_default_mailbox_if_the_script_fails(home):
    (home / "sort_mail.py").write_text("raise SystemExit(1)")
    assert delivered(home) == "default"


def test_the_emitted_script_sorts_mail(home):
    shutil.copy(EXAMPLES.parent / "generated/sort_mail.py", home)
    assert delivered(home) == "Mail/alerts.mbox"
