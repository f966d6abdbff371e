"""Drift finds what was planted, and nothing in a fresh sample."""

import pytest
from scipy import stats
from support.applications import applications
from support.risks import claims, prices

import treegen
from treegen.scoring.shifts import Shift, between_means, between_shares


@pytest.fixture(scope="module")
def models():
    return {
        "classes": treegen.learn(claims(3000, risk=1.4)),
        "scores": treegen.learn(claims(3000, risk=1.4), positive="yes"),
        "numbers": treegen.learn(prices(500)),
    }


def kinds(found):
    return {finding.kind for finding in found.moved}


def test_a_fresh_sample_has_not_drifted(models):
    for seed in range(1, 6):
        assert not treegen.drift(models["classes"], claims(1000, seed, risk=1.4))
        assert not treegen.drift(models["scores"], claims(1000, seed, risk=1.4))
        assert not treegen.drift(models["numbers"], prices(1000, seed))


def test_labels_that_change_under_the_same_inputs(models):
    assert kinds(treegen.drift(models["classes"], claims(3000, 1, risk=3))) == {"errors"}
    assert kinds(treegen.drift(models["scores"], claims(3000, 1, risk=0.3))) == {"positives"}
    dearer = [c | {"price": c["price"] + 90 * (c["kind"] == "flat")} for c in prices(500, 1)]
    assert kinds(treegen.drift(models["numbers"], dearer)) == {"mean", "absolute_error"}
    assert not treegen.drift(models["numbers"], dearer, min_change=10)


def test_inputs_that_change_need_no_labels(models):
    records = ({"amount": c["amount"] * 2, "channel": c["channel"]} for c in claims(1000, 1))
    found = treegen.drift(models["scores"], records)
    assert (kinds(found), found.records, found.labelled) == ({"share"}, 1000, 0)
    sizes = [abs(finding.z) for finding in found.moved]
    assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize(
    ("column", "value", "kind", "every"),
    [("channel", "app", "unseen", 10), ("amount", None, "empty", 1), ("channel", "", "empty", 1)],
)
def test_a_broken_column_comes_first(models, column, value, kind, every):
    cases = claims(1000, 1, risk=1.4)
    cases[::every] = [case | {column: value} for case in cases[::every]]
    first = treegen.drift(models["scores"], cases).moved[0]
    assert (first.kind, first.column, first.now) == (kind, column, 1 / every)
    assert first.values == ((value,) if value else ())


def test_a_column_that_was_always_sparse_has_not_gone_empty():
    def sparse(seed):
        return [c | {"area": c["area"] if c["area"] > 150 else None} for c in prices(600, seed)]

    found = treegen.drift(treegen.learn(sparse(0)), sparse(1))
    assert not found and "empty" in {finding.kind for finding in found.comparisons}


@pytest.mark.parametrize("counts", [(10, 100, 30, 100), (0, 500, 6, 200), (400, 900, 30, 100)])
def test_shares_are_judged_about_as_by_fishers_test(counts):
    hits, cases, new_hits, new_cases = counts
    side = "less" if hits / cases < new_hits / new_cases else "greater"
    exact = stats.fisher_exact([[hits, cases - hits], [new_hits, new_cases - new_hits]], side)
    assert 0.5 < Shift("", 0, 0, 0, between_shares(*counts)).p_value / (2 * exact.pvalue) < 2


def test_means_are_judged_as_by_students_test():
    assert between_means(3, 4, 8, 8) == pytest.approx(stats.norm.isf(stats.t.sf(3, 7)), rel=0.01)


@pytest.mark.parametrize("algorithm", ["list", "id3"])
def test_rules_that_fit_their_cases_closely_raise_an_alarm_only_at_a_change(algorithm):
    model = treegen.learn(applications(700, 0), algorithm=algorithm)
    assert not any(treegen.drift(model, applications(5000, seed)) for seed in range(1, 5))
    batch = applications(1000, 5)
    assert treegen.drift(model, batch.assign(y=batch.y[::-1].to_numpy()))
