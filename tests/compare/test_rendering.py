import json

import pytest
from markdown_it import MarkdownIt
from support.features import feature_of
from support.random_models import AWKWARD_VALUES, leaf, model_of, split

from treegen.compare.diff import diff
from treegen.compare.rendering import as_json, as_markdown, as_text
from treegen.model.tree import HasWord, Membership, Threshold

FEATURES = (feature_of("sky", "category", ("rain", "sun")), feature_of("damp", "number"))


def weather(threshold, dry, rainy):
    sunny = split(Threshold("damp", threshold), leaf("go", dry), leaf("stay", 60 - dry))
    return model_of(
        FEATURES, split(Membership("sky", (("sun",), ("rain",))), sunny, leaf(rainy, 40))
    )


DIFFERENCE = diff(weather(70, 20, "stay"), weather(75, 26, "wait"))


def test_text():
    assert as_text(DIFFERENCE).splitlines() == [
        "The label changes in 2 regions.",
        "Sizes are estimates; treegen diff --data counts real records.",
        "",
        '"stay" -> "wait": about 40% of cases',
        '  where sky is "rain", unseen or missing',
        "",
        '"stay" -> "go": about 6% of cases',
        '  where sky is "sun"',
        "    and 70 < damp <= 75",
        "",
        'Classes added: "wait".',
    ]


@pytest.mark.parametrize("render", [as_text, as_markdown])
def test_a_long_list_is_cut_short_and_says_so(render):
    assert "Not shown: 1 smaller region." in render(DIFFERENCE, 1)
    assert "damp" not in render(DIFFERENCE, 1)
    assert "damp" in render(DIFFERENCE, None)


def test_json():
    report = json.loads(json.dumps(as_json(DIFFERENCE), allow_nan=False))
    assert report["equivalent"] is False
    assert report["changes"][1] == {
        "old": "stay",
        "new": "go",
        "estimated_share": pytest.approx(0.06, abs=0.001),
        "conditions": [
            {"feature": "sky", "kind": "category", "in": ["sun"], "missing": False},
            {"feature": "damp", "kind": "number", "above": 70, "at_most": 75}
            | {"numbers": True, "missing": False},
        ],
    }


def test_equivalent_models():
    same = diff(weather(70, 20, "stay"), weather(70, 30, "stay"))
    assert as_text(same) == as_markdown(same)
    assert as_text(same).startswith("The models are equivalent")
    assert as_json(same) == {"equivalent": True, "caveats": [], "schema": [], "changes": []}


def test_the_words_that_a_text_lacks_share_a_line():
    def model(last):
        inner = split(HasWord("note", "###"), leaf("spam"), leaf(last))
        return model_of(
            [feature_of("note", "text")], split(HasWord("note", "win"), leaf("spam"), inner)
        )

    assert 'where note lacks a run of 3 digits, "win"\n' in as_text(diff(model("a"), model("b")))


@pytest.mark.parametrize(
    "text", [*AWKWARD_VALUES, "`", "``x` <b>", "@all #1 :+1:", "[a](b) *c* | d", "\x1b[2J", "\n# x"]
)
def test_users_text_stays_text(text):
    features = [feature_of(text, "category", (text,))]
    new = model_of(features, split(Membership(text, ((text,), ())), leaf(text), leaf("a")))
    difference = diff(model_of([], leaf("a")), new)
    assert all(line.isprintable() for line in as_text(difference).split("\n"))
    blocks = MarkdownIt().parse(as_markdown(difference))
    spans = [span for block in blocks for span in block.children or ()]
    assert [span.content for span in spans if span.type != "code_inline"] == [
        "The label changes in 1 region. Sizes are estimates; treegen diff --data counts real records.",
        " → ",
        ": about 50% of cases",
    ]
