"""Every target of code, in its real runtime, against the reference predictor."""

import pytest
from support.runners import CODE_TARGETS, COMPILED
from support.suites import READING_SUITES, SUITES
from support.trials import assert_passes


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("target", CODE_TARGETS)
def test_rules(target, suite, tmp_path):
    assert_passes(target, list(suite(target)), tmp_path)


@pytest.mark.parametrize("suite", READING_SUITES)
@pytest.mark.parametrize("target", ["python", "tcl", "javascript"])
@pytest.mark.slow
def test_readers(target, suite, tmp_path):
    assert_passes(target, list(suite(target)), tmp_path)


@pytest.mark.toolchains
@pytest.mark.parametrize("target", COMPILED)
def test_all_in_a_compiled_language(target, tmp_path):
    trials = [trial for suite in SUITES + READING_SUITES for trial in suite(target)]
    assert_passes(target, trials, tmp_path)
