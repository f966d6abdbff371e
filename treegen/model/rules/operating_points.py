"""The table that an operating point is chosen from. `show` prints it, so it loads no numpy."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

from treegen.model.model import Model
from treegen.model.rules.chains import Rule
from treegen.model.tasks import Ranking


class OperatingPoint(NamedTuple):
    """The rules of one score, and what comes of flagging those and all that score higher.

    labels            what the rules answer now
    cases, positives  those at this score alone
    lift              the precision over the rate of positives in all cases
    """

    rules: tuple[int, ...]
    score: float
    labels: tuple[str, ...]
    cases: int
    positives: int
    flagged: float
    precision: float | None
    recall: float | None
    lift: float | None


def operating_points(
    model: Model, scored: Iterable[tuple[float, float, float]] | None = None
) -> list[OperatingPoint]:
    """By falling score, and none for a model without scores.

    `scored` has scores with their cases and positives, in place of the training counts. The
    models of folds have scores of their own, which count for the nearest of this model's.
    """
    if not isinstance(task := model.task, Ranking):
        return []
    rules: dict[float, list[Rule]] = defaultdict(list)
    for rule in model.rules.rules:
        rules[rule.score or 0.0].append(rule)
    scores = sorted(rules, reverse=True)
    if scored is None:
        tallies = ((score, rule.tally) for score in scores for rule in rules[score])
        scored = ((score, t.weight, t.weights.get(task.positive, 0)) for score, t in tallies)
    bounds = [-(higher + lower) / 2 for higher, lower in pairwise(scores)]
    cases, positives = [0.0] * len(scores), [0.0] * len(scores)
    for score, size, hits in scored:
        row = bisect_left(bounds, -score)
        cases[row] += size
        positives[row] += hits
    everyone, wanted = sum(cases), sum(positives)
    return [
        OperatingPoint(
            rules=tuple(rule.number for rule in rules[score]),
            score=score,
            labels=tuple(dict.fromkeys(rule.label or "" for rule in rules[score])),
            cases=round(size),
            positives=round(hits),
            flagged=flagged / (everyone or 1),
            precision=caught / flagged if flagged else None,
            recall=caught / wanted if wanted else None,
            lift=caught * everyone / (flagged * wanted) if flagged and wanted else None,
        )
        for score, size, hits, flagged, caught in zip(
            scores, cases, positives, accumulate(cases), accumulate(positives)
        )
    ]
