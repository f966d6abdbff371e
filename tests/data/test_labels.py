"""Whether a label is classes or a number, the extra columns, and tables of costs."""

import math

import pytest

from treegen.data.costs import cost_table
from treegen.data.loading import load_dataset
from treegen.data.records import read_records
from treegen.errors import DataError, OptionError
from treegen.model.recipe import CaseOptions, ReadOptions


def rows(labels):
    return [{"id": f"k{i}", "x": i % 7, "y": label} for i, label in enumerate(labels)]


def loaded(labels, recorded=None, extras=(), **options):
    return load_dataset(rows(labels), ReadOptions(), CaseOptions(**options), recorded, extras)


def test_amounts_are_read_as_people_write_them():
    cases = loaded([f"${1000 + 37 * i:,}" for i in range(40)] + ["NA"])
    assert cases.targets.tolist() == [1000 + 37 * i for i in range(40)]
    assert any("Skipped 1 row without a label" in note for note in cases.notes)


@pytest.mark.parametrize("count,has_note", [(2, False), (5, True)])
def test_a_few_whole_numbers_stay_classes(count, has_note):
    cases = loaded([i % count for i in range(60)])
    assert cases.targets is None and len(cases.classes) == count
    assert any("--numeric" in note for note in cases.notes) == has_note


def test_the_flags_settle_it():
    assert loaded([0, 1] * 9, numeric=("y",)).targets.tolist() == [0, 1] * 9
    assert len(loaded([i / 7 for i in range(40)], categorical=("y",)).classes) == 40


def test_an_update_stays_with_the_recorded_task():
    assert loaded([0, 1] * 9, CaseOptions(label="y", numeric=("y",))).targets is not None
    with pytest.raises(DataError, match="looks like a measurement.*--numeric"):
        loaded([i / 7 for i in range(40)], CaseOptions(label="y"))


@pytest.mark.parametrize("cell", ["inf", "1e200", "twelve"])
def test_a_label_that_is_no_finite_number_is_named(cell):
    with pytest.raises(DataError, match=f'finite number, not "{cell}"'):
        loaded([*map(str, range(40)), cell], numeric=("y",))


def test_the_fingerprint_sees_each_number_and_not_the_order():
    labels = [i / 7 for i in range(40)]
    backwards = load_dataset(rows(labels)[::-1], ReadOptions(), CaseOptions())
    assert loaded(labels).fingerprint == backwards.fingerprint
    assert loaded(labels).fingerprint != loaded([*labels[:-1], 99]).fingerprint


def test_an_identifier_can_be_an_extra_column():
    cases = loaded("ab" * 30, extras=["ID", "x"])
    assert "id" in cases.left_out and cases.extras["ID"].value_count == 60
    assert cases.extras["x"].levels.tolist() == list(range(7))


def test_true_numbers_of_new_records():
    (batch,) = read_records(rows(["12%", ""]), [], ReadOptions(), "y")
    assert batch.targets[0] == 12 and math.isnan(batch.targets[1])


@pytest.mark.parametrize("corner", ["", "true"])
def test_costs_from_a_file(corner, tmp_path):
    (path := tmp_path / "costs.csv").write_text(f"{corner};1;0\n0;1.5;0\n1;0;10\n")
    expected = {"0": {"0": 0, "1": 1.5}, "1": {"0": 10, "1": 0}}
    assert cost_table(path) == expected == cost_table({1: {0: 10, 1: 0}, 0: {0: 0, 1: 1.5}})


def test_a_cost_that_is_no_number_is_named():
    with pytest.raises(OptionError, match='"b" for "a" must be a plain number, not "much"'):
        cost_table({"a": {"b": "much"}})
