"""Synthetic cases, mixed from the real ones and labelled by a teacher.

A tree grown on a few hundred cases picks its deeper tests from a handful of them, largely
by chance. A forest, or boosting, is more accurate, but no one can review it. So it labels
many synthetic cases, and the one tree that is emitted grows on those as well.
"""

from dataclasses import replace

import numpy as np

from treegen.data.dataset import Codes, Doubles, Rows
from treegen.learner import tuning
from treegen.learner.kernel.constants import LOG_LOSS, SQUARED_ERROR, TEXT
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.trees.compact.trials import Teach


def synthetic_count(real: Matrix) -> int:
    """It dwindles to none as the real cases grow, which need a teacher less and make it slow."""
    weight = real.weights.sum()
    most = min(tuning.MOST_SYNTHETIC, tuning.MOST_SYNTHETIC_CELLS / len(real.kinds))
    count = max(0, int(min(tuning.SYNTHETIC_A_CASE * weight, most - 2 * weight)))
    # A forest that draws among a few texts is hardly better than one tree.
    return 0 if TEXT in real.kinds else count


def real_share(real: Matrix, count: int) -> float:
    """The part of the weight that real cases keep. No synthetic case outweighs a real one."""
    weight, least = real.weights.sum(), tuning.LEAST_REAL_WEIGHT
    share = tuning.REAL_SHARE_IN_RANKING if real.criterion == LOG_LOSS else tuning.REAL_SHARE
    return float(max(share, least / (weight + least), weight / (weight + count)))


def with_synthetic_cases(real: Matrix, teach: Teach, count: int, share: float) -> Matrix:
    """The cases and `count` synthetic ones, with the same total weight."""
    # Unlike its successors, this generator gives the same numbers in every numpy.
    real = real.distinct()
    random, weights = np.random.RandomState(0), np.ones(count)
    if real.criterion == SQUARED_ERROR:
        first, second = _of_like_label(real, count, random)
    else:
        # In ranking, a rare class gets more than its share of the mixtures, which then weigh less.
        totals = np.bincount(real.labels, real.weights)[real.labels]
        favour = np.sqrt(totals) if real.criterion == LOG_LOSS else np.ones(len(real))
        first, second = _of_one_class(real.labels, real.weights / favour, count, random)
        weights = favour[first]
    mixing = tuning.TARGET_MIXING if len(real.targets) else tuning.CLASS_MIXING
    is_second = random.random_sample((len(real.codes), count)) < mixing
    codes = np.where(is_second, real.codes[:, second], real.codes[:, first])
    labels, targets = real.labels[first], real.targets
    answers = teach(real.of_codes(codes, labels, weights))
    if len(targets):
        targets = np.append(targets, answers)
    else:
        rows, labels, weights = _leading_classes(answers)
        codes = codes[:, rows]
    weights *= (1 - share) * real.weights.sum() / max(weights.sum(), 1e-300)
    both = real.of_codes(
        np.hstack((real.codes, codes)),
        np.append(real.labels, labels),
        np.append(real.weights * share, weights),
    )
    return replace(both, targets=targets)


def _leading_classes(votes: Doubles) -> tuple[Rows, Codes, Doubles]:
    """A case counts for its likeliest class and its runner-up: the case, the class and its share."""
    leaders = np.argsort(-votes, axis=1, kind="stable")[:, :2]
    shares = np.take_along_axis(votes, leaders, axis=1) ** tuning.SHARPNESS
    shares[shares < tuning.RUNNER_UP_SHARE * shares.sum(axis=1, keepdims=True)] = 0
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    rows, ranks = np.nonzero(shares)
    return rows, leaders[rows, ranks].astype(np.int32), shares[rows, ranks]


def _of_one_class(
    labels: Codes, weights: Doubles, count: int, random: "np.random.RandomState"
) -> tuple[Rows, Rows]:
    by_class = np.argsort(labels, kind="stable")
    ends = np.cumsum(weights[by_class])
    first = by_class[ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / count))]
    class_weights = np.bincount(labels, weights)
    class_ends, own = np.cumsum(class_weights), labels[first]
    spots = class_ends[own] - random.random_sample(count) * class_weights[own]
    return first, by_class[np.minimum(ends.searchsorted(spots), len(labels) - 1)]


def _of_like_label(cases: Matrix, count: int, random: "np.random.RandomState") -> tuple[Rows, Rows]:
    by_label = np.argsort(cases.targets, kind="stable")
    ends = np.cumsum(cases.weights[by_label])
    spots = (np.arange(count) + 0.5) / count
    # Reflected at both ends, so that every case is as likely to be drawn.
    near = 1 - abs(1 - abs(spots + tuning.LIKE_LABELS * (random.random_sample(count) - 0.5)))
    return (
        by_label[ends.searchsorted(spots * ends[-1])],
        by_label[ends.searchsorted(near * ends[-1])],
    )
