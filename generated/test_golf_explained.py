"""Decision rules learned by treegen: their tests, for pytest.

The cases are made up from the rules: one for each rule, both sides of each threshold,
and missing and unseen values. treegen update writes them again.
"""

import json
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RULES = runpy.run_path(str(HERE / "golf_explained.py"))
LINES = (HERE / "golf_explained.cases.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("number", range(1, len(LINES) + 1))
def test_line(number):
    case = json.loads(LINES[number - 1])
    record = case["record"]
    if case.get("refused"):
        with pytest.raises(ValueError):
            RULES["classify"](record)
        return
    assert RULES["classify"](record) == case["label"], record
