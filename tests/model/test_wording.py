import pytest
from support.features import feature_of

from treegen.model.conditions import Categories, Numbers, Word
from treegen.model.wording import describe, seen_part

OUTLOOK = feature_of("outlook", "category", ("overcast", "rain", "sunny"))


def among(*values, **flags):
    return Categories("outlook", frozenset(values), **flags)


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (Numbers("x", at_most=75), "x <= 75"),
        (Numbers("x", above=2.5, missing=True), "x > 2.5 or missing"),
        (Numbers("x", 70, 75), "70 < x <= 75"),
        (Numbers("x"), "x has a value"),
        (~Numbers("x"), "x is missing"),
        (Numbers("a\nb", missing=True), "a\\nb is anything"),
        (among("rain"), 'outlook is "rain"'),
        (among("b", "a", missing=True), 'outlook is "a", "b" or missing'),
        (among(*"abcdefgh"), 'outlook is one of "a", "b", "c", "d", "e", "f" and 2 more'),
        (~among("rain"), 'outlook is not "rain"'),
        (among("rain", others=True), 'outlook has a value other than "rain"'),
        (among(others=True), "outlook has a value"),
        (among(missing=True), "outlook is missing"),
        (Word("body", "free"), 'body has "free"'),
        (~Word("body", "#####"), "body lacks a run of 5 digits"),
    ],
)
def test_wording(condition, text):
    assert describe(condition) == text


def test_the_feature_gives_the_shorter_side():
    assert describe(~among("overcast", "rain"), OUTLOOK) == 'outlook is "sunny", unseen or missing'
    assert describe(~among("rain"), OUTLOOK) == 'outlook is not "rain"'


def test_seen_part_drops_missing_and_unseen_unless_they_are_all():
    assert seen_part(~among("overcast", "rain"), OUTLOOK) == among("sunny")
    assert seen_part(~among(*OUTLOOK.values), OUTLOOK) == ~among(*OUTLOOK.values)
    assert seen_part(~Numbers("x", at_most=1), feature_of("x", "number")) == Numbers("x", above=1)
