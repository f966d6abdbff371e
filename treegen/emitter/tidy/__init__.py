"""Passes that make the rule form shorter and flatter. Each keeps every prediction."""

from treegen.emitter.rules import Body
from treegen.emitter.tidy.flatten import flatten_staircases
from treegen.emitter.tidy.merge import merge_same_outcomes
from treegen.emitter.tidy.settle import drop_settled_tests

# Each pass relies on those before it. Flattening brings more branches side by side.
PASSES = (drop_settled_tests, merge_same_outcomes, flatten_staircases, merge_same_outcomes)


def tidy(body: Body) -> Body:
    for tidying in PASSES:
        body = tidying(body)
    return body
