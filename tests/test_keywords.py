"""The options that an editor shows are those that the functions take."""

import pytest
from support.places import ROOT, program
from support.runners import output_of

from treegen import keywords
from treegen.options import EMITTING, LEARNING, MEASURING, READING


@pytest.mark.parametrize(
    ("shown", "taken"),
    [
        (keywords.ReadKeywords, READING.keys()),
        (keywords.LearnKeywords, LEARNING.keys() - {"label", "algorithm"}),
        (keywords.EmitKeywords, EMITTING.keys()),
        (keywords.BuildKeywords, (LEARNING | EMITTING | MEASURING).keys()),
    ],
)
def test_every_option_has_a_type(shown, taken):
    assert shown.__annotations__.keys() == taken


def test_mypy_notices_a_misspelt_or_mistyped_option(tmp_path):
    (tmp_path / "user.py").write_text(
        "import treegen\n"
        'model = treegen.learn("a.csv", max_leaves=5, ignore=["id"], max_flagged="15%")\n'
        'treegen.learn("a.csv", max_leafs=5)  # type: ignore[call-arg]\n'
        'treegen.emit(model, inputs="raw")  # type: ignore[arg-type]\n'
    )
    flags = ["--warn-unused-ignores", "--follow-imports=silent", "--no-site-packages"]
    command = ["env", f"MYPYPATH={ROOT}", program("mypy"), *flags, "user.py"]
    assert "Success" in output_of(*command, cwd=tmp_path)
