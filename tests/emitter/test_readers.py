"""Emitted code reads raw records as `Feature.read` does."""

import email
import re
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support.features import feature_of
from support.random_models import leaf, model_of, split
from support.runners import output_of, runner, write_sources
from support.spellings import category_model, number_model

from treegen.emitter.source import emit_source
from treegen.model.tree import HasWord, Membership

TYPED_CELLS = [None, float("nan"), True, False, 3, 3.0, 7, 2.5, 1e-5, 1e20, -999, "3", "true"]
PYTHON_CELLS = [
    *(pd.NA, pd.NaT, np.nan, np.float32("nan"), np.float64(3), np.int8(7), np.True_, np.str_("7")),
    *(Decimal("2.5"), Decimal("NaN"), 10**400, [1], b"9"),
]


TYPED_MODELS = [
    number_model(),
    number_model(missing=("-999",), notations=("decimal comma",)),
    category_model("3", "true", "false", "2.5", "None", "nan"),
    category_model("3.0", "TRUE", "007", "2.50", variants={"false": "TRUE"}, missing=("-999",)),
    category_model("0.00001", "1e+20", "3", "03"),
    category_model("1e-05", "100000000000000000000"),
]


def outcome(function, record):
    try:
        return function(record)
    except ValueError:
        return "refused"


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_a_mark_before_four_digits_separates_no_thousands(mark):
    feature = feature_of("x", "number", notations=(f"thousands {mark}",))
    spelled = {"point": ".", "comma": ","}[mark].join
    assert feature.read_cell(spelled(["1", "234", "567"])) == 1234567
    assert outcome(feature.read_cell, spelled(["3", "14159"])) == "refused"


def assert_same_outcomes(target, models, cells, folder):
    records = [{"x": cell} for cell in cells]
    results = runner(target).run([(model, records) for model in models], folder)
    for model, found in zip(models, results, strict=True):
        for record, result in zip(records, found, strict=True):
            if isinstance(result, dict):
                assert "must be a number" in result["error"] and "x" in result["error"][:3]
                result = "refused"
            assert result == outcome(model.predict, record), (model.features, record)


def test_typed_values_in_javascript(tmp_path):
    # JSON cannot carry a NaN.
    cells = [cell for cell in TYPED_CELLS if str(cell) != "nan"]
    assert_same_outcomes("javascript", TYPED_MODELS, cells, tmp_path)


@pytest.mark.parametrize("model", TYPED_MODELS)
def test_typed_values_in_python(model):
    module = {}
    exec(emit_source(model, "python"), module)  # noqa: S102
    for cell in TYPED_CELLS + PYTHON_CELLS:
        assert outcome(module["classify"], {"x": cell}) == outcome(model.predict, {"x": cell}), cell


def test_only_the_handling_that_the_rules_need_is_carried():
    feature = feature_of("c", "category", ("a", "b"), missing=("?",), variants={"B": "b"})
    unused = feature_of("x", "number", notations=("percent",))
    model = model_of(
        [feature, unused], split(Membership("c", (("a",), ("b",))), leaf("p"), leaf("q"))
    )
    source = emit_source(model, "python")
    assert re.findall(r"def (\w+)\(\s*self", source) == ["__init__"]
    assert "?" not in source and "import re" not in source


def test_rules_from_mail_label_a_message(tmp_path):
    node = split(HasWord("subject", "été"), leaf("spam"), leaf("inbox"))
    model = replace(model_of([feature_of("subject", "text")], node), from_mail=True)
    [path] = write_sources([model], "python", tmp_path)
    message = "Subject: =?utf-8?q?=C3=89t=C3=A9?=\n\nHello\n"
    assert output_of(sys.executable, "-I", "-S", path, stdin=message) == "spam\n"
    module = {"__name__": "rules"}
    exec(path.read_bytes(), module)  # noqa: S102
    assert module["classify_message"](email.message_from_string(message)) == "spam"
    assert module["classify_message"](b"Subject: winter\n\n") == "inbox"
