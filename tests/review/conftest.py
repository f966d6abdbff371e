import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder: a git work tree, with room outside it."""
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder
