"""Text that would be code, or end a comment, in some target."""

from dataclasses import replace
from pathlib import Path

from support.features import feature_of
from support.random_models import AWKWARD_VALUES, leaf, model_of, split
from treegen.model.recipe import Recipe
from treegen.model.tree import Membership

HOSTILE = [
    *AWKWARD_VALUES,
    *("encoding: x", "x\rraise SystemExit", "# type: ignore", "# noqa", "# fmt: skip", "noqa"),
    *("@ts-expect-error", "\\N{", '\\"', "\\'\"", "\\{", "[exit 1]", "\0", "<!--", "%(items)s"),
    *("${system:line.separator}x", "x'; DROP TABLE records; --", "a`b", "a.b", "t", "f", "??/"),
]


def everywhere(text, name=None):
    """A model with the text as a name, a value, a label, an else's comment and a file."""
    name = name or text
    test = Membership(name, (("plain",), (text,)))
    features = [
        feature_of(name, "category", ("plain", text)),
        feature_of("c", "category", (text, "z")),
    ]
    inner = split(Membership("c", ((text,), ("z",))), leaf(text), leaf("other"))
    model = model_of(features, split(test, inner, leaf("last")), label=text)
    return replace(model, recipe=Recipe((Path(text.replace("\0", "")),)))
