"""The SVG, read back as a person would: by its lines and its words."""

import math
import re
from xml.etree import ElementTree

import pytest
from support.browser import in_browser
from support.features import feature_of
from support.golf import GOLF_MODEL
from support.pictured import TEXTS, awkward_model, deep_models, one_leaf
from support.random_models import leaf, model_of, random_model, random_records, split

from treegen.emitter.pictures.captions import clipped
from treegen.emitter.source import emit_source
from treegen.model.tree import Membership
from treegen.prose import quoted, visible, width


class Drawn:
    """A box, and the branch that leads to it."""

    def __init__(self, group):
        self.kind = group.get("class")
        self.x, self.y = map(int, re.findall(r"\d+", group.get("transform")))
        self.rect = group.find("{*}rect").attrib
        self.name, self.counts, self.answer, self.also = (
            " ".join(text.text for text in group.findall(f".//*[@class='{kind}']"))
            for kind in ("name", "counts", "answer", "also")
        )
        self.path, self.children = group.find("{*}path"), []


def boxes_of(model):
    """The boxes, each among the children of the one that its line starts from."""
    svg = ElementTree.fromstring(emit_source(model, "svg"))
    boxes, ports = [Drawn(group) for group in svg.findall("{*}g")], {}
    for box in boxes:
        if box.path is not None:
            dx, dy = map(int, re.match(r"M(-?\d+),(-?\d+)", box.path.get("d")).groups())
            ports[box.x + dx, box.y + dy].children.append(box)
        ports[box.x + int(box.rect["width"]), box.y] = ports[box.x + 14, box.y + 14] = box
    return boxes


def takes(branch, question, model, record):
    if word := re.fullmatch(r'(\w+) has (?:"(.*)"|a run of (\d) digits)', question):
        words = model.feature_named[word[1]].read(record)
        return ((word[2] or "#" * int(word[3])) in words) == (branch.answer == "yes")
    feature = model.feature_named[question]
    value = feature.read(record)
    if value == "" or (feature.kind == "number" and math.isnan(value)):
        return "missing" in branch.also
    if branch.answer == "any value":
        return True
    if feature.kind == "category":
        return (
            quoted(value) in branch.answer if value in feature.values else "unseen" in branch.also
        )
    limits = re.findall(r"([>≤]) (\S+)", branch.answer)
    return bool(limits) and all((value > float(at)) == (sign == ">") for sign, at in limits)


def followed(boxes, model, record):
    starts = {f"to {box.name}": box for box in boxes if box.path is None}
    box = boxes[0]
    while box.kind != "rule":
        if box.kind == "link":
            box = box.children[0] if box.children else starts[box.name]
        else:
            (box,) = [each for each in box.children if takes(each, box.name, model, record)]
    return box.name


def test_following_the_picture_gives_the_models_label():
    for seed in range(150):
        model = random_model(seed, tests=25)
        boxes = boxes_of(model)
        for record in random_records(model, seed, 60):
            assert followed(boxes, model, record) == model.predict(record), (seed, record)


def test_golf():
    assert [(box.answer, box.also, box.name, box.counts) for box in boxes_of(GOLF_MODEL)] == [
        ("", "", "outlook", ""),
        ('"overcast"', "", "Play", "rule 1: 4 cases"),
        ('"rain"', "", "windy", ""),
        ('"yes"', "", "Don't", "rule 2: 2 cases"),
        ('"no"', "or missing/unseen", "Play", "rule 3: 3 cases"),
        ('"sunny"', "or missing/unseen", "humidity", ""),
        ("≤ 75", "", "Play", "rule 4: 2 cases"),
        ("> 75", "or missing", "Don't", "rule 5: 3 cases"),
    ]


def test_each_of_26_classes_has_a_colour_of_its_own():
    boxes = boxes_of(awkward_model(TEXTS[:25]))
    assert len({box.rect["fill"] for box in boxes if box.kind == "rule"}) == 26


def test_users_text_stays_text():
    boxes = boxes_of(awkward_model())
    assert [box.name for box in boxes if box.kind == "test"] == list(map(visible, TEXTS))
    rules = [(box.answer, box.name) for box in boxes if box.kind == "rule"]
    assert rules[:-1] == [(quoted(text), visible(text)) for text in TEXTS]


@pytest.mark.parametrize(("shape", "count"), [("ranges", 2002), ("chain", 4001), ("nest", 4001)])
def test_a_deep_tree_is_drawn_whole(shape, count):
    assert len(boxes_of(deep_models(2000)[shape])) == count


def wordy_model():
    values = tuple(f"{number} {'年齢' * number}" for number in range(30))
    test = Membership("n" * 200, (values[:18], values[18:20], values[20:]))
    root = split(test, leaf("😀" * 50), leaf("e\u0301" * 30), leaf("W" * 40), fallback=2)
    return model_of([feature_of(test.feature, "category", values)], root)


def test_what_is_cut_short_is_whole_on_hover():
    model = wordy_model()
    svg = ElementTree.fromstring(emit_source(model, "svg"))
    hovers = "".join(title.text for title in svg.findall(".//{*}title"))
    assert all(text in hovers for text in ["n" * 200, "😀" * 50, *model.features[0].values[:20]])
    first, _, last = boxes_of(model)[1:]
    assert first.answer.endswith("and 10 more")
    assert (last.answer, last.also) == ("any other value", "or missing")


def test_clipping_keeps_both_ends_and_counts_columns():
    assert clipped("a" * 30 + "b" * 30) == "a" * 19 + "…" + "b" * 19
    assert clipped("年" * 21) == "年" * 9 + "…" + "年" * 9
    assert [width(text) for text in ("abc", "größe", "年齢", "e\u0301")] == [3, 5, 4, 1]


MEASURE = """(page) => {
  const all = (selector) => [...page.querySelectorAll(selector)];
  const edges = (each) => each.getBoundingClientRect();
  const inside = (a, b) =>
    a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  // Lines of text are set a little tighter than a font's own height.
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top + 4 < b.bottom && b.top + 4 < a.bottom;
  const things = all("g > rect, text:not(.name)").map((each) => [edges(each), each.outerHTML]);
  const paper = edges(page.querySelector(".paper"));
  return [
    ...all(".name").filter((name) => !inside(edges(name), edges(name.previousSibling)))
      .map((name) => name.outerHTML),
    ...things.filter(([a]) => !inside(a, paper) || things.some(([b]) => a !== b && meet(a, b)))
      .map(([, markup]) => markup),
  ];
}"""


def test_in_a_browser_nothing_overlaps_or_spills(tmp_path):
    models = [random_model(seed, awkward=seed % 2, tests=30) for seed in range(24)]
    models += [GOLF_MODEL, one_leaf(), wordy_model(), awkward_model()]
    visits = [(emit_source(model, "svg"), None) for model in models]
    assert in_browser(MEASURE, visits, tmp_path) == [[]] * len(models)
