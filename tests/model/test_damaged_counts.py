"""A model whose counts were damaged is refused as it opens, or else works."""

import json
import random
from contextlib import suppress

import pytest
from support.applications import applications, saved

import treegen

TRIES = 100


def numbers_in(value):
    """Each number, as its holder and its key there."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from numbers_in(item)
        elif isinstance(item, int | float):
            yield value, key


@pytest.mark.parametrize(
    "options",
    [{"class_weight": "balanced"}, {"positive": "yes"}, {"label": "income", "ignore": "y"}],
    ids=["classes", "scores", "number"],
)
def test_no_damaged_count_crashes_what_reads_it(options, project):
    rows, test = applications(300, 0, rare=True), saved(applications(200, 1, rare=True), "t.csv")
    treegen.build(rows, model_path="m.json", test=test, leaves=3, **options)
    text, choose, refused = (project / "m.json").read_text(), random.Random(0), 0
    for _ in range(TRIES):
        raw = json.loads(text)
        holder, key = choose.choice([*numbers_in(raw["trees"]), *numbers_in(raw["recipe"])])
        holder[key] = choose.choice([-1, 0, 1, 10**6])
        if choose.random() < 0.2:
            del holder[key]
        (project / "m.json").write_text(json.dumps(raw))
        try:
            model = treegen.load("m.json")
        except treegen.ModelError:
            refused += 1
            continue
        with suppress(treegen.OptionError):
            treegen.drift(model, rows)
            treegen.lint(model)
            treegen.emit(model, "html")
    assert 0 < refused < TRIES
