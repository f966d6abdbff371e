import os
import signal
from pathlib import Path

import pytest

# A shell's background job starts with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables, texts and mail; see docs/development.md."""
    if not os.environ.get("TREEGEN_DATA"):
        pytest.skip("TREEGEN_DATA does not name the public data")
    return Path(os.environ["TREEGEN_DATA"]).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TREEGEN_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"TREEGEN_NO_SKIPS is set, but this test skipped: {report.longrepr}"
    return report


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder: a git work tree, with room outside it."""
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """The receipts of predictions stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
