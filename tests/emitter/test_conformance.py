"""Every target of code, in its real runtime, against the reference predictor."""

import random
import struct

import pytest
from support.conformance import (
    around,
    assert_agrees,
    number_staircase,
    probe_records,
    staircase,
)
from support.random_models import (
    AWKWARD_NAMES,
    AWKWARD_THRESHOLDS,
    AWKWARD_VALUES,
    leaf,
    model_of,
    random_model,
    random_records,
    split,
)
from support.runners import CODE_TARGETS, runner

from treegen.model.schema import Feature
from treegen.model.tree import Membership, Threshold

pytestmark = pytest.mark.parametrize("target", CODE_TARGETS)


def probed(*models):
    return [(model, [{}, *probe_records(model)]) for model in models]


@pytest.mark.parametrize("awkward", [False, True], ids=["plain", "awkward"])
def test_random_models(target, awkward, tmp_path):
    kinds, batches = runner(target).KINDS, []
    for seed in range(30):
        model = random_model(seed, kinds=kinds, awkward=awkward, spellings=seed % 3 == 0, tests=25)
        records = random_records(model, seed, 60)
        batches.append((model, [*records, *probe_records(model)]))
    assert_agrees(target, batches, tmp_path)


def test_a_single_leaf(target, tmp_path):
    assert_agrees(target, probed(model_of([Feature("x", "number")], leaf("only"))), tmp_path)


def test_every_awkward_name_keeps_its_own_column(target, tmp_path):
    # SQL itself cannot tell these two apart.
    names = [name for name in AWKWARD_NAMES if name != "Age" or runner(target).READS_RAW]
    features = [Feature(name, "number") for name in names]
    model = staircase(features, [Threshold(name, 0.0) for name in names])
    assert_agrees(target, probed(model), tmp_path)


def test_every_awkward_value_and_label(target, tmp_path):
    values = tuple(sorted(AWKWARD_VALUES))
    feature = Feature("kind", "category", values)
    singly = Membership("kind", (*((value,) for value in values), ()))
    in_sets = Membership("kind", (values[::2], values[1::2], ()))
    models = [
        model_of([feature], split(singly, *map(leaf, values), leaf("other"), fallback=len(values))),
        model_of([feature], split(in_sets, leaf("0"), leaf("1"), leaf("2"), fallback=2)),
    ]
    assert_agrees(target, probed(*models), tmp_path)


@pytest.mark.parametrize("fallback", [0, 1])
def test_thresholds_are_exact_doubles(target, fallback, tmp_path):
    rng = random.Random(fallback)
    bits = (rng.getrandbits(64) & ~(1 << rng.randrange(52, 63)) for _ in range(100))
    anywhere = [struct.unpack("d", struct.pack("Q", each))[0] for each in bits]
    decimals = [round(rng.uniform(-500, 500), rng.randrange(9)) for _ in range(100)]
    powers = [2.0**power for power in range(-1070, 1024, 41)]
    thresholds = sorted({*AWKWARD_THRESHOLDS, *anywhere, *decimals, *powers})
    cells = [repr(number) for threshold in thresholds for number in around(threshold)]
    records = [{"x": cell} for cell in [*cells, "inf", "-inf", "-0.0", "nan", ""]]
    assert_agrees(target, [(number_staircase(thresholds, fallback), records)], tmp_path)


def test_trees_two_thousand_deep(target, tmp_path):
    features = [Feature("x", "number"), Feature("y", "number")]
    node = leaf("last")
    for step in reversed(range(2000)):
        # Neither side is a leaf, so that this is no staircase and must nest.
        side = split(Threshold("y", 0.0), leaf(f"c{step % 3}"), leaf("high"))
        node = split(Threshold("x", float(step)), side, node, fallback=0)
    models = [number_staircase(range(2000), fallback) for fallback in (0, 1)]
    models.append(model_of(features, node))
    records = [{}, *({"x": str(x), "y": "0"} for x in [*range(0, 2000, 57), 399, 400, 401, 2000])]
    assert_agrees(target, [(model, records) for model in models], tmp_path)
