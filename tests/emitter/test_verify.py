import math
from dataclasses import replace

import pytest
from support.conformance import around, number_staircase
from support.features import feature_of
from support.golf import GOLF_MODEL
from support.random_models import leaf, model_of, random_model, random_records, route, split

from treegen.emitter.probes import probes
from treegen.emitter.source import emit_source
from treegen.emitter.verify import verify_python
from treegen.errors import EmitError
from treegen.model.expressions import Category
from treegen.model.tree import HasWord, Membership, Threshold

CASCADE = model_of(
    [
        feature_of("body", "text"),
        feature_of("c", "category", tuple("pqrs")),
        feature_of("x", "number"),
    ],
    split(HasWord("body", "###"), leaf(None), leaf("a")),
    split(
        Membership("c", (("p", "q", "r"), ("s",))),
        split(Threshold("x", 0.1), leaf("b"), leaf("c"), fallback=0),
        leaf("d"),
    ),
)


def test_sound_code_passes():
    for seed in range(20):
        model = random_model(seed, awkward=seed % 2, spellings=True)
        assert verify_python(emit_source(model, "python"), model, random_records(model, 0)) is None


@pytest.mark.parametrize(
    ("model", "sound", "faulty"),
    [
        (GOLF_MODEL, "humidity <= 75", "humidity < 75"),
        (GOLF_MODEL, "humidity <= 75", f"humidity <= {math.nextafter(75, 76)}"),
        (GOLF_MODEL, "humidity <= 75", "humidity == 75"),
        (GOLF_MODEL, "humidity <= 75", "not humidity > 75"),
        (GOLF_MODEL, 'windy == "yes"', 'windy != "no"'),
        (GOLF_MODEL, 'windy == "yes"', 'windy in {"yes", ""}'),
        (GOLF_MODEL, '"overcast"', '"Overcast"'),
        (GOLF_MODEL, "return nan", "return 0.0"),
        (GOLF_MODEL, "return nan", "return 1 / 0"),
        (GOLF_MODEL, "def decide", "def decide decide"),
        (GOLF_MODEL, "def classify", "def label"),
        (CASCADE, '"q", ', ""),
        (CASCADE, "x > 0.1", "x >= 0.1"),
        (CASCADE, " * len(run)", ""),
    ],
)
def test_a_planted_fault_is_caught_without_examples(model, sound, faulty):
    source = emit_source(model, "python")
    assert sound in source
    with pytest.raises(EmitError, match="Nothing was written"):
        verify_python(source.replace(sound, faulty), model, [])


def test_examples_catch_a_faulty_reader():
    outlook, *others = GOLF_MODEL.features
    model = replace(
        GOLF_MODEL, features=(outlook.changed(Category, variants={"RAIN": "rain"}), *others)
    )
    with pytest.raises(
        EmitError, match="""where the model gives "Play", for {"outlook": 'RAIN'}"""
    ):
        verify_python(emit_source(GOLF_MODEL, "python"), model, [{"outlook": "RAIN"}])


def test_a_large_model_is_still_checked_at_every_leaf():
    model = number_staircase(range(600))
    source = emit_source(model, "python")
    verify_python(source, model, [])
    faulty = source.replace('x <= 555:\n        return "c1"', 'x <= 555:\n        return "c0"')
    with pytest.raises(EmitError, match='gives "c0" where the model gives "c1"'):
        verify_python(faulty, model, [])


def test_probes_reach_their_leaves_and_miss_none():
    for seed in range(60):
        model = random_model(seed)
        made = list(probes(model))
        assert all(model.predict(record) == rule.label for record, rule in made if rule)
        reached = {route(model, record)[-1] for record, _ in made}
        assert reached >= {route(model, record)[-1] for record in random_records(model, 0)}


def test_a_threshold_is_tried_on_both_sides_and_missing():
    tried = {record.get("humidity") for record, _ in probes(GOLF_MODEL)}
    assert tried >= {*around(75.0), None}
