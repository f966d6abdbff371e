import itertools
import math
import random
from dataclasses import replace

import pytest
from support.features import feature_of
from support.random_models import leaf, model_of, random_model, random_records, split

from treegen.compare import overlay
from treegen.compare.diff import diff
from treegen.model.conditions import Categories, Numbers, Word
from treegen.model.expressions import Category, Cell, Number
from treegen.model.tree import HasWord, Membership, Presence, Threshold

X, Y = feature_of("x", "number"), feature_of("y", "number")
SKY = feature_of("sky", "category", ("fog", "rain", "sun"))
NOTE = feature_of("note", "text")


def cut(name, value, low, high, fallback=1):
    low, high = (leaf(side) if isinstance(side, str) else side for side in (low, high))
    return split(Threshold(name, value), low, high, fallback=fallback)


def between(old, new, features=(X, Y, SKY, NOTE)):
    return diff(model_of(features, old), model_of(features, new))


def regions(difference):
    return [(c.old, c.new, *(each for _, each in c.conditions)) for c in difference.changes]


def random_pair(seed):
    old = random_model(seed, awkward=seed % 4 == 0, spellings=seed % 3 == 0)
    if seed % 2:
        return old, random_model(-seed, like=old)
    rng = random.Random(seed)
    edited = [
        node._replace(label=rng.choice(old.classes)) if node.label and rng.random() < 0.3 else node
        for node in old.trees[-1]
    ]
    return old, replace(old, trees=(*old.trees[:-1], tuple(edited)))


def assert_exact(old, new, records):
    changes = diff(old, new).changes
    for record in records:
        labels = old.predict(record), new.predict(record)
        found = [(change.old, change.new) for change in changes if change.holds(record)]
        assert found == ([labels] if labels[0] != labels[1] else [])


@pytest.mark.parametrize("seed", range(150))
def test_a_label_changes_exactly_where_one_region_says_so(seed):
    old, new = random_pair(seed)
    assert_exact(old, new, random_records(old, seed, 40) + random_records(new, -seed, 40))


def make_one_range(first, second):
    if not (isinstance(first, Numbers) and first.has_numbers and second.has_numbers):
        return True
    return first.at_most == second.above or second.at_most == first.above


@pytest.mark.parametrize("seed", range(100))
def test_regions_are_disjoint_merged_and_largest_first(seed):
    changes = diff(*random_pair(seed)).changes
    shares = [change.share for change in changes]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) <= 1 + 1e-9
    found = [((c.old, c.new), {each.key: each for _, each in c.conditions}) for c in changes]
    for (labels, first), (other_labels, second) in itertools.combinations(found, 2):
        assert not all(first[key] & second[key] for key in first.keys() & second.keys())
        differing = [key for key in first | second if first.get(key) != second.get(key)]
        if labels == other_labels and len(differing) == 1:
            assert not make_one_range(first[differing[0]], second[differing[0]])


def test_a_moved_threshold_is_one_region_sized_by_the_tallies():
    old = cut("x", 75, leaf("a", 400), leaf("b", 600))
    difference = between(old, cut("x", 76, leaf("a", 430), leaf("b", 570)))
    assert regions(difference) == [("b", "a", Numbers("x", 75, 76))]
    assert difference.changes[0].share == pytest.approx(0.03, abs=0.001)


def test_a_new_rule_outranks_a_sliver_of_a_large_one():
    old = cut("x", 75, leaf("a", 400), leaf("b", 600))
    new = cut("x", 76, leaf("a", 405), cut("y", 0, leaf("c", 80), leaf("b", 515)))
    assert [(c.new, round(c.share * 1000)) for c in between(old, new).changes] == [
        ("c", 80),
        ("a", 5),
    ]


def test_only_the_side_for_missing_values_changes():
    difference = between(cut("x", 1, "a", "b", fallback=0), cut("x", 1, "a", "b"))
    assert regions(difference) == [("a", "b", Numbers("x", math.inf, -math.inf, missing=True))]


def test_a_new_value_gets_its_own_region():
    old = split(Membership("sky", (("rain",), ("sun",))), leaf("a"), leaf("b"))
    new = split(Membership("sky", (("fog", "rain"), ("sun",))), leaf("a"), leaf("b"))
    assert regions(between(old, new)) == [("b", "a", Categories("sky", frozenset({"fog"})))]


def test_tests_that_do_not_bear_on_a_change_are_merged_away():
    old = cut("y", 0, cut("x", 1, "a", "b"), cut("x", 1, "a", "c"))
    new = cut("y", 0, cut("x", 1, "d", "b"), cut("x", 1, "d", "c"))
    assert regions(between(old, new)) == [("a", "d", Numbers("x", at_most=1))]


@pytest.mark.parametrize(
    "old, new",
    [
        (cut("x", 1, cut("y", 2, "a", "b"), "b"), cut("y", 2, cut("x", 1, "a", "b"), "b")),
        (cut("x", 1, "a", "a"), leaf("a")),
        (cut("x", 1, cut("x", 5, "a", "c"), "b"), cut("x", 1, "a", "b")),
        (split(Presence("x"), cut("x", 1, "a", "b", 0), leaf("b")), cut("x", 1, "a", "b")),
        (
            split(Membership("sky", (("fog",), ("rain",), ("sun",))), *map(leaf, "aba")),
            split(Membership("sky", (("fog", "sun"), ())), leaf("a"), leaf("b")),
        ),
        (
            split(HasWord("note", "50"), split(HasWord("note", "##"), *map(leaf, "ac")), leaf("b")),
            split(HasWord("note", "50"), leaf("a"), leaf("b")),
        ),
    ],
    ids=["swapped", "idle", "unreachable", "presence", "multiway", "implied shape"],
)
def test_trees_that_differ_only_in_shape_are_equivalent(old, new):
    assert not between(old, new)
    assert not between(new, old)


def test_a_cascade_is_equivalent_to_its_single_tree():
    spam = HasWord("note", "free")
    cascade = model_of([X, NOTE], split(spam, leaf("c"), leaf(None)), cut("x", 1, "a", "b"))
    assert not diff(cascade, model_of([X, NOTE], split(spam, leaf("c"), cut("x", 1, "a", "b"))))
    lost = diff(cascade, model_of([X], cut("x", 1, "a", "b")))
    assert ("c", "a", Numbers("x", at_most=1), Word("note", "free")) in regions(lost)


def test_schema_changes_are_reported_though_behaviour_is_the_same():
    old = model_of([X, Y, SKY], cut("x", 1, "a", "b"), classes=("a", "b", "c"))
    sky = SKY.changed(Category, values=("rain", "snow", "sun"))
    new = model_of([X, sky, NOTE], cut("x", 1, "a", "b"), classes=("a", "b", "d"), label="kind")
    difference = diff(old, new)
    assert not difference
    assert difference.schema == (
        'The label was "class" and is now "kind".',
        'Classes added: "d".',
        'Classes removed: "c".',
        'Columns added: "note".',
        'Columns removed: "y".',
        'Values of "sky" added: "snow".',
        'Values of "sky" removed: "fog".',
    )


def test_a_feature_whose_kind_changed_is_read_both_ways():
    old = model_of([X], cut("x", 1, "a", "b"))
    by_value = split(Membership("x", (("1",), ("2",))), leaf("a"), leaf("b"))
    new = model_of([feature_of("x", "category", ("1", "2"))], by_value)
    assert "tested as a number and then as a category" in diff(old, new).caveats[0]
    assert_exact(old, new, [{"x": cell} for cell in ("0", "1", "1.0", "2", "")])


@pytest.mark.parametrize(
    "respelled, named",
    [
        (X.changed(Cell, missing=("-999",)), 'cells: "-999"'),
        (X.changed(Number, notations=("decimal comma",)), 'notations: "decimal comma"'),
        (X.changed(Cell, headers=(" x",)), 'headers: " x"'),
        (SKY.changed(Category, variants={"SUN": "sun"}), 'cells: "SUN"'),
    ],
)
def test_changed_spellings_are_not_called_equivalent(respelled, named):
    root = split(Membership("sky", (("sun",), ())), cut("x", 1, "a", "b"), leaf("b"))
    features = {"x": X, "sky": SKY} | {respelled.name: respelled}
    difference = diff(model_of([X, SKY], root), model_of(features.values(), root))
    assert difference and not difference.changes
    assert named in difference.caveats[0]
    assert not diff(model_of([X, SKY], leaf("a")), model_of(features.values(), leaf("a")))


def grown(rng, leaves, ranges):
    if leaves == 1:
        return leaf(rng.choice("ab"), rng.randint(1, 30))
    name, on_left = rng.choice(list(ranges)), rng.randrange(1, leaves)
    low, high = ranges[name]
    value = rng.uniform(low, high)
    left = grown(rng, on_left, ranges | {name: (low, value)})
    return cut(name, value, left, grown(rng, leaves - on_left, ranges | {name: (value, high)}))


def unrelated_trees(leaves):
    ranges = dict.fromkeys("stuvwxyz", (0, 1))
    features = [feature_of(name, "number") for name in ranges]
    return [model_of(features, grown(random.Random(seed), leaves, ranges)) for seed in (1, 2)]


def test_two_unrelated_trees_of_a_thousand_leaves():
    old, new = unrelated_trees(1000)
    assert not diff(old, new).caveats
    assert_exact(old, new, random_records(new, 1, 3))


def test_a_change_at_the_foot_of_a_very_deep_tree():
    def staircase(last):
        root = leaf(last)
        for step in range(5000):
            root = cut("x", -step, "ab"[step % 2], root)
        return root

    expected = ("c", "d", Numbers("x", above=0, missing=True))
    assert regions(between(staircase("c"), staircase("d"))) == [expected]


def test_a_search_that_runs_out_says_so_and_keeps_the_largest_region(monkeypatch):
    old, new = unrelated_trees(100)
    whole = diff(old, new)
    monkeypatch.setattr(overlay, "MOST_STEPS", 2000)
    part = diff(old, new)
    assert "not listed" in part.caveats[0]
    assert len(part.changes) < len(whole.changes)
    assert part.changes[0].conditions == whole.changes[0].conditions
