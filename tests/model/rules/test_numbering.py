from support.features import feature_of
from support.random_models import leaf, model_of, split

from treegen.model.rules.numbering import numbered_after
from treegen.model.tree import Threshold


def model(low):
    features = [feature_of("x", "number"), feature_of("y", "number")]
    return model_of(features, split(Threshold("x", 5.0), low, leaf("high")))


def numbers(model):
    return {rule.label: rule.number for rule in model.rules.rules}


def test_a_rule_keeps_its_number_and_none_is_used_again():
    first = model(leaf("low"))
    second = numbered_after(model(split(Threshold("y", 1.0), leaf("a"), leaf("b"))), first)
    assert numbers(second) == {"a": 3, "b": 4, "high": 2}
    assert numbers(numbered_after(first, second)) == {"low": 5, "high": 2}


def test_an_unchanged_model_stays_as_it_is():
    assert numbered_after(model(leaf("low")), model(leaf("low"))) == model(leaf("low"))
