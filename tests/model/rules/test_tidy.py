from dataclasses import replace

import pytest
from support.conformance import number_staircase, probe_records, staircase, word_staircase
from support.features import feature_of
from support.random_models import leaf, model_of, random_model, random_records, route, split

from treegen.emitter.source import emit_source
from treegen.model.rules.chains import Chain, bodies_in, lower, rules_in
from treegen.model.rules.ruleset import PASSES
from treegen.model.tree import HasWord, Membership, Presence, Threshold

COLOUR = feature_of("colour", "category", ("blue", "green", "grey", "red"))
FEATURES = [
    COLOUR,
    feature_of("x", "number"),
    feature_of("y", "number"),
    feature_of("body", "text"),
]
# Few kinds and many tests make for settled tests and twin branches.
SEEDS = [(seed, kinds) for kinds in (["number"], ["category"], None) for seed in range(60)]


@pytest.fixture(scope="module")
def models():
    return [random_model(s, tests=25, **({"kinds": k} if k else {})) for s, k in SEEDS]


def reached(body, values):
    while isinstance(body, Chain):
        *tested, (_, otherwise) = body.branches
        body = next(
            (inner for test, inner in tested if test.holds(values[test.feature])), otherwise
        )
    return body


def test_each_pass_sends_every_record_to_a_rule_that_holds_its_leaf(models):
    for model in models:
        first = replace(model, trees=model.trees[:1])
        records = [*random_records(first, 1, 30), *probe_records(first)]
        values = [{f.name: f.read(record) for f in model.features} for record in records]
        leaves = [route(first, record)[-1] for record in records]
        body = lower(model, 0)
        for tidying in (lambda lowered: lowered, *PASSES):
            body = tidying(body)
            for each, place in zip(values, leaves):
                rule = reached(body, each)
                assert place in rule.leaves, tidying
                assert rule.label == model.trees[0][place[1]].label, tidying


def test_nothing_is_left_to_tidy_and_no_case_is_lost(models):
    for model in models:
        rules = model.rules
        assert sum(rule.reported.size for rule in rules.rules) == model.case_count
        assert all(all(rules.conditions(rule)) for rule in rules.rules)
        for stage in rules.stages:
            chains = (body for body in bodies_in(stage) if isinstance(body, Chain))
            assert all(len({rule.label for rule in rules_in(chain)}) > 1 for chain in chains)


def rules_text(model):
    source = emit_source(model, "python")
    body = source[source.index("def decide") : source.index("def classify")]
    return [line[4:] for line in body.strip().split("Label:\n", 1)[1].split("\n")]


def tidied(root):
    return rules_text(model_of(FEATURES, root))


def by_colour(*children, fallback=0):
    return split(Membership("colour", tuple(zip(COLOUR.values))), *children, fallback=fallback)


def test_values_with_one_outcome_share_a_test_and_sum_their_evidence():
    assert tidied(by_colour(leaf("a", 5), leaf("b", 2, a=1), leaf("a", 0), leaf("b", 3))) == [
        'if colour in {"green", "red"}:',
        '    return "b"  # 6 cases, 1 wrong',
        'else:  # colour is "blue" or "grey"',
        '    return "a"  # 5 cases',
    ]


def test_values_with_the_same_further_tests_share_them():
    twin = split(Threshold("x", 1.0), leaf("a"), leaf("b", 2))
    assert tidied(by_colour(leaf("c"), twin, leaf("c"), twin))[:5] == [
        'if colour in {"green", "red"}:',
        "    if x <= 1:",
        '        return "a"  # 2 cases',
        "    else:",
        '        return "b"  # 4 cases',
    ]


def test_a_failed_comparison_leaves_missing_open():
    inner = split(Threshold("x", 5.0), leaf("missing"), leaf("high"), fallback=0)
    assert tidied(split(Threshold("x", 5.0), leaf("low"), inner))[::2] == [
        "if x <= 5:",
        "elif not isnan(x):",
        "else:",
    ]


def test_settled_tests_and_members_go():
    inner = split(Membership("colour", (("blue", "red"), ())), leaf("b"), leaf("c"))
    present = split(Presence("colour"), leaf("a"), leaf("never", 0))
    assert tidied(split(Membership("colour", (("red",), ())), present, inner))[::2] == [
        'if colour == "red":',
        'elif colour == "blue":',
        'else:  # colour is "green" or "grey"',
    ]


def test_neighbouring_ranges_with_one_label_become_one():
    inner = split(Threshold("x", 2.0), leaf("a"), leaf("b"))
    assert tidied(split(Threshold("x", 1.0), leaf("a"), inner))[:2] == [
        "if x <= 2:",
        '    return "a"  # 2 cases',
    ]


def test_missing_is_spelled_out_once_and_only_in_a_long_staircase():
    numbers = [feature_of(name, "number") for name in "abcdefgh"]
    tests = [Threshold(feature.name, 1.0) for feature in numbers]
    assert not any(
        "isnan" in line for line in rules_text(staircase(numbers, tests[:4], fallback=0))
    )
    assert rules_text(staircase(numbers, tests, fallback=0))[:4:2] == [
        "if a <= 1 or isnan(a):",
        "elif b <= 1 or isnan(b):",
    ]
    one_feature = rules_text(number_staircase(range(30), fallback=0))
    assert max(len(line) - len(line.lstrip()) for line in one_feature) == 8


def test_a_word_staircase_is_one_flat_chain_of_presences():
    lines = rules_text(word_staircase(["#####", *(f"w{i}" for i in range(299))]))
    assert lines[0] == 'if "#####" in body:  # a run of 5 digits'
    assert lines[2:-2:2] == [f'elif "w{i}" in body:' for i in range(299)]


def test_a_cascade_has_a_function_for_each_class():
    model = model_of(
        FEATURES,
        split(HasWord("body", "free"), leaf("spam"), leaf(None, 0, news=3)),
        leaf(None),
        split(HasWord("body", "weekly"), leaf("news"), leaf(None)),
        leaf("inbox"),
    )
    lines = [line.strip() for line in emit_source(model, "python").split("\n")]
    assert [line for line in lines if "check_" in line] == [
        "label = check_spam(body)",
        "label = check_news(body)",
        "def check_spam(body: set[str]) -> Label | None:",
        "def check_news(body: set[str]) -> Label | None:",
    ]
    assert "return None  # 3 cases passed on" in lines


def test_a_helper_keeps_its_name_when_another_part_changes():
    def model(other):
        node = leaf("a")
        for number in range(15):
            node = split(HasWord("body", f"w{number}"), node, leaf("b"))
        return model_of(FEATURES, split(Threshold("x", 0.0), other, node))

    deep = leaf("c")
    for number in range(15):
        deep = split(HasWord("body", f"v{number}"), deep, leaf("b"))
    for other in (leaf("c"), deep):
        assert "def when_body_has_w5(body" in emit_source(model(other), "python")
