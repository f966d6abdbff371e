"""Quality and size on public tables, with every third row held out."""

import csv

import pytest

import treegen


def held_out(path, **options):
    csv.field_size_limit(2**30)
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    model = treegen.learn([row for i, row in enumerate(rows) if i % 3], **options)
    return treegen.evaluate(rows[::3], model=model)


# About a point of quality, or two of average precision, and a quarter of the leaves are to spare.
@pytest.mark.parametrize(
    "name, options, figure, least, most_leaves",
    [
        ("tables/adult", {}, "accuracy", 0.858, 36),
        ("tables/credit-a", {}, "accuracy", 0.835, 7),
        ("tables/hypothyroid", {}, "accuracy", 0.992, 9),
        ("tables/segment", {}, "accuracy", 0.947, 34),
        ("tables/soybean", {}, "accuracy", 0.91, 43),
        ("rare/churn-calls", {"positive": "yes"}, "average_precision", 0.8, 42),
        ("rare/mortgage", {"positive": "yes"}, "average_precision", 0.42, 17),
        ("numbers/autompg", {"numeric": "target"}, "r2", 0.76, 19),
        ("numbers/concrete", {"numeric": "target"}, "r2", 0.79, 78),
        ("text/sms-spam", {}, "accuracy", 0.977, 32),
        ("text/reuters-grain", {}, "accuracy", 0.975, 9),
    ],
)
@pytest.mark.slow
def test_the_default_stays_good_and_small(public_data, name, options, figure, least, most_leaves):
    found = held_out(public_data / f"{name}.csv", **options)
    assert found.figures[figure] >= least and found.leaves <= most_leaves
