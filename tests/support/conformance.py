"""Comparing a target, in its real runtime, with the reference predictor."""

import math

from support.features import feature_of
from support.random_models import leaf, model_of, split
from support.runners import runner
from treegen.emitter.probes import probes
from treegen.model.tree import HasWord, Threshold


def assert_agrees(target, batches, folder, **how):
    """`batches` holds (model, records). `how` goes to the runner."""
    results = runner(target).run(batches, folder, **how)
    assert len(results) == len(batches)
    for number, ((model, records), labels) in enumerate(zip(batches, results)):
        assert len(labels) == len(records) > 0
        for record, label in zip(records, labels):
            assert label == model.predict(record), f"model {number} in {folder}: {record}"


def probe_records(model):
    """The verifier's probes, with numbers as text, which every runner can carry."""
    return [
        {name: repr(cell) if isinstance(cell, float) else cell for name, cell in record.items()}
        for record, _ in probes(model)
    ]


def staircase(features, tests, *, deep_side=1, fallback=1):
    """Each test has a leaf on one side, and all the later tests on the other."""
    node = leaf("last")
    for number, test in reversed(list(enumerate(tests))):
        step = leaf(f"c{number % 2}")
        node = split(test, *((step, node) if deep_side else (node, step)), fallback=fallback)
    return model_of(features, node)


def number_staircase(thresholds, fallback=1):
    tests = [Threshold("x", float(value)) for value in thresholds]
    return staircase([feature_of("x", "number")], tests, fallback=fallback)


def word_staircase(words, deep_side=1):
    tests = [HasWord("body", word) for word in words]
    return staircase([feature_of("body", "text")], tests, deep_side=deep_side)


def around(number):
    return [math.nextafter(number, -math.inf), number, math.nextafter(number, math.inf)]
