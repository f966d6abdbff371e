"""Models that strain a picture: by their text, or by their shape."""

from dataclasses import replace
from pathlib import Path

from support.conformance import number_staircase, staircase, word_staircase
from support.features import feature_of
from support.random_models import AWKWARD_NAMES, AWKWARD_VALUES, leaf, model_of, split
from treegen.model.recipe import Recipe
from treegen.model.tree import Membership, Threshold

MARKUP = (
    *("<img src=x onerror=console.log(1)>", "<!-- <script>", "-->", "a--b", "--!>", "]]>", "&lt;"),
    *("\0", "\x7f\x85", "\ufffe", "\ud800", "\\N\\l", "a|b", "a\\|b", "`", "```", "[a](b)", "@me"),
    *("**a**", "_a_", "1. a", "- a", "# a", "---", "$$x$$", "fa:fa-car", "#35;", "%%{init}%%"),
    *("end", "direction LR", "style:#a;", "www.example.com", "a  b", "ﬂ°°60¶ß", "{% raw %}"),
)
# Short enough to be drawn whole.
TEXTS = tuple(
    sorted({text for text in (*MARKUP, *AWKWARD_VALUES, *AWKWARD_NAMES) if len(text) < 38})
)


def awkward_model(texts=TEXTS):
    """Each text is the name of a feature, a value and a label. Some reach the header."""
    features = [feature_of(text, "category", (text,)) for text in texts]
    node = leaf("last")
    for text in reversed(texts):
        node = split(Membership(text, ((text,), ())), leaf(text), node)
    model = model_of(features, node, label="--> </title> <b> ]]> --!> \\")
    return replace(model, recipe=Recipe((Path("/a--b <i>.csv"),)))


def one_leaf():
    return model_of([feature_of("x", "number")], leaf("only", 3))


def deep_models(depth):
    """Staircases that become one test, a long elif chain, and tests nested to the full depth."""
    words = [f"w{number}" for number in range(depth)]
    features = [feature_of(word, "number") for word in words]
    return {
        "ranges": number_staircase(range(depth)),
        "features": staircase(features, [Threshold(word, 0.0) for word in words]),
        "chain": word_staircase(words),
        "nest": word_staircase(words, deep_side=0),
    }
