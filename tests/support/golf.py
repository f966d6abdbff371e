"""The golf tree as c45 learns it, spelled out for tests that have no need of the learner."""

from support.features import feature_of
from support.random_models import leaf, model_of, split
from treegen.model.tree import Membership, Threshold

GOLF_MODEL = model_of(
    [
        feature_of("outlook", "category", ("overcast", "rain", "sunny")),
        feature_of("temp", "number"),
        feature_of("humidity", "number"),
        feature_of("windy", "category", ("no", "yes")),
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


def day(**known):
    return dict.fromkeys(["outlook", "humidity", "windy"]) | known
