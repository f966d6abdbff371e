"""Models that the first release built from data which is now read in a better way."""

import shutil
from pathlib import Path

import pytest

import treegen


@pytest.mark.parametrize("name", ["mail.tree.json", "dated.tree.json"])
def test_unchanged_data_is_accepted_counted_and_changes_no_rule(name, project):
    shutil.copytree(Path(__file__).with_name("format_1"), project, dirs_exist_ok=True)
    old = treegen.load(name)
    assert old.rule_count > 1
    assert [finding.kind for finding in treegen.check(name).findings] == ["unchecked"]
    # Format 1 took bands for categories.
    options = {"categorical": "size"} if name.startswith("dated") else {}
    assert treegen.update_files(name, **options) and treegen.load(name).trees == old.trees
    assert treegen.check(name).findings == []
