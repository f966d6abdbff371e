"""The golf tree as c45 learns it, spelled out for tests that have no need of the learner."""

from support.random_models import leaf, model_of, split
from treegen.model.schema import Feature
from treegen.model.tree import Membership, Threshold

GOLF_MODEL = model_of(
    [
        Feature("outlook", "category", ("overcast", "rain", "sunny")),
        Feature("temp", "number"),
        Feature("humidity", "number"),
        Feature("windy", "category", ("no", "yes")),
    ],
    split(
        Membership("outlook", (("overcast",), ("rain",), ("sunny",))),
        leaf("Play", 4),
        split(
            Membership("windy", (("no",), ("yes",))), leaf("Play", 3), leaf("Don't", 2), fallback=0
        ),
        split(Threshold("humidity", 75.0), leaf("Play", 2), leaf("Don't", 3)),
        fallback=2,
    ),
    label="Result",
)
