"""Distillation: synthetic cases, mixed from the real ones and labelled by a teacher.

A tree grown on a few hundred cases picks its deeper tests from a handful of them, largely
by chance. A forest, or boosting, is more accurate, but no one can review it. So it labels
many synthetic cases, and the one tree that is emitted grows on those as well.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treegen import progress
from treegen.data.dataset import Codes, Doubles, Rows
from treegen.learner.folds import assign_folds
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import LOG_LOSS, MEAN, TEXT
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.router import Router
from treegen.learner.objectives import ErrorCount
from treegen.learner.problem import Problem
from treegen.learner.trees.compact.boosting import booster_of
from treegen.learner.trees.compact.forest import forest_of

# Cases that a plain tree gets this nearly right follow rules, which synthetic cases would blur.
_CLEAN_ERROR = 0.015
_FOLDS = 5
# Fewer cases cannot show which learner is better, and are more often examples than a sample.
_FEWEST_JUDGED = 30
# A forest's loss must be below this share of a plain tree's, or its lead is chance.
_MOST_FOREST_LOSS = 0.95
_SYNTHETIC_A_CASE = 20
_MOST_SYNTHETIC = 30_000
_MOST_CELLS = 1_200_000
# With fewer synthetic cases for each real one, the gain is not worth the time.
_FEWEST_SYNTHETIC_A_CASE = 3
# The chance that a synthetic case takes a value from the second of its two real ones.
_MIXING_CHANCE = 0.35
# The part of all the weight that the real cases keep. It is more in a tiny table, from
# which a forest learns little.
_REAL_SHARE = 0.15
# Boosting smooths over the small pockets in which a rare class is likeliest.
_REAL_SHARE_IN_RANKING = 0.33
_LEAST_REAL_WEIGHT = 10
# Votes are raised to this power, since a forest is less sure than it has cause to be.
_SHARPNESS = 1.25
# A synthetic case counts for its runner-up class too, if that has this share of it.
_LEAST_SHARE = 0.1
# A chance or a number takes more cases to learn than a class does.
_TARGET_SYNTHETIC, _TARGET_CELLS = 40_000, 2_500_000
_BOOSTED_FOLDS = 4
# The same as `_CLEAN_ERROR`, as a share of the variance.
_CLEAN_VARIANCE = 0.001
# Boosting must beat a plain tree by the squared errors of so many cases, or it is chance.
_LEAST_LEAD = 4
# The second case of a mixture is among this share of the cases, the nearest in label.
_LIKE_LABELS = 0.2

_Learn = Callable[[Matrix], ArrayTree]
# The votes for each class, or the target, of each synthetic case.
_Teach = Callable[[Matrix], Doubles]


def with_synthetic_cases(problem: Problem, learn: _Learn) -> Matrix:
    """Add synthetic cases, unless they would not improve the plain tree from `learn`."""
    if not (count := _synthetic_count(problem.real)):
        return problem.real
    real, objective = _distinct(problem.real), problem.objective
    progress.report("Making synthetic cases")
    teach: _Teach | None
    if teacher := problem.teacher:

        def teach(cases: Matrix) -> Doubles:
            return objective.taught(teacher(problem.columns_of(cases)), problem.cases)

    elif isinstance(objective, ErrorCount):
        teach = _forest(real, learn)
    else:
        teach = _booster(real, learn)
    if teach is None:
        return problem.real
    if isinstance(objective, ErrorCount):
        return _with_classes(real, teach, count)
    return _with_targets(real, teach, count)


def _synthetic_count(real: Matrix) -> int:
    """How many synthetic cases time allows, or 0 if they would not help."""
    weight = real.weights.sum()
    most, cells, fewest = _MOST_SYNTHETIC, _MOST_CELLS, _FEWEST_SYNTHETIC_A_CASE
    if len(real.targets):
        most, cells, fewest = _TARGET_SYNTHETIC, _TARGET_CELLS, 1
    count = int(min(_SYNTHETIC_A_CASE * weight, most, cells / len(real.kinds)))
    # A forest that draws among a few texts is hardly better than one tree.
    return count if TEXT not in real.kinds and count >= fewest * weight else 0


def _forest(real: Matrix, learn: _Learn) -> _Teach | None:
    is_wrong = Router(real, learn(real)).classes() != real.labels
    if np.average(is_wrong, weights=real.weights) <= _CLEAN_ERROR:
        return None
    forest = forest_of(real)
    # With few columns and much noise, a forest does little but remember its cases.
    if real.weights.sum() >= _FEWEST_JUDGED and forest.loss >= _MOST_FOREST_LOSS * _held_out_loss(
        real, learn
    ):
        return None
    return forest.votes


def _booster(real: Matrix, learn: _Learn) -> _Teach | None:
    def plain_loss(kept: Doubles, held_out: Doubles) -> float:
        tree = learn(replace(real, weights=kept))
        errors = tree.sums[Router(real, tree).leaves(), MEAN] - real.targets
        return float((held_out * errors**2).sum() / weight)

    weight = real.weights.sum()
    mean = np.average(real.targets, weights=real.weights)
    variance = np.average((real.targets - mean) ** 2, weights=real.weights)
    if (
        weight < _FEWEST_JUDGED
        or plain_loss(real.weights, real.weights) <= _CLEAN_VARIANCE * variance
    ):
        return None
    folds = assign_folds(real.weights, _BOOSTED_FOLDS)
    booster = booster_of(real, folds)
    plain = min(variance, sum(plain_loss(*fold) for fold in folds))
    return booster.targets if booster.loss < plain * (1 - _LEAST_LEAD / weight) else None


def _with_classes(real: Matrix, teach: _Teach, count: int) -> Matrix:
    """The cases and `count` synthetic ones, with the same total weight."""
    random = np.random.RandomState(0)
    synthetic = _mixed(real, *_of_one_class(real.labels, real.weights, count, random), random)
    votes = teach(synthetic)
    leaders = np.argsort(-votes, axis=1, kind="stable")[:, :2]
    shares = np.take_along_axis(votes, leaders, axis=1) ** _SHARPNESS
    shares[shares < _LEAST_SHARE * shares.sum(axis=1, keepdims=True)] = 0
    weight, real_share = real.weights.sum(), _real_share(real)
    shares *= (
        (1 - real_share) * weight / count / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    )
    case, rank = np.nonzero(shares)
    return real.of_codes(
        np.hstack((real.codes, synthetic.codes[:, case])),
        np.append(real.labels, leaders[case, rank]).astype(np.int32),
        np.append(real.weights * real_share, shares[case, rank]),
    )


def _with_targets(real: Matrix, teach: _Teach, count: int) -> Matrix:
    """The same for a chance or a number."""
    random = np.random.RandomState(0)
    if real.criterion == LOG_LOSS:
        # A rare class gets more than its share of the mixtures, which then weigh less.
        favour = np.sqrt(np.bincount(real.labels, real.weights))[real.labels]
        first, second = _of_one_class(real.labels, real.weights / favour, count, random)
        weights = favour[first]
    else:
        first, second = _of_like_label(real, count, random)
        weights = np.ones(count)
    synthetic, real_share = _mixed(real, first, second, random), _real_share(real)
    weights *= (1 - real_share) * real.weights.sum() / weights.sum()
    both = real.of_codes(
        np.hstack((real.codes, synthetic.codes)),
        np.append(real.labels, synthetic.labels),
        np.append(real.weights * real_share, weights),
    )
    return replace(both, targets=np.append(real.targets, teach(synthetic)))


def _real_share(real: Matrix) -> float:
    share = _REAL_SHARE_IN_RANKING if real.criterion == LOG_LOSS else _REAL_SHARE
    return float(max(share, _LEAST_REAL_WEIGHT / (real.weights.sum() + _LEAST_REAL_WEIGHT)))


def _distinct(cases: Matrix) -> Matrix:
    """Equal cases as one, so that two copies of a row are just what a weight of 2 is."""
    # In canonical order they are neighbours.
    differs = np.diff(cases.codes).any(axis=0) | (np.diff(cases.labels) != 0)
    if len(cases.targets):
        differs |= np.diff(cases.targets) != 0
    firsts = np.flatnonzero(np.append(True, differs))
    return replace(cases.take(firsts), weights=np.add.reduceat(cases.weights, firsts))


def _mixed(cases: Matrix, first: Rows, second: Rows, random: "np.random.RandomState") -> Matrix:
    """Cases that take each column's value from one of two rows."""
    is_second = random.random_sample((len(cases.codes), len(first))) < _MIXING_CHANCE
    codes = np.where(is_second, cases.codes[:, second], cases.codes[:, first])
    return cases.of_codes(codes, cases.labels[first], np.ones(len(first)))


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
    near = 1 - abs(1 - abs(spots + _LIKE_LABELS * (random.random_sample(count) - 0.5)))
    return (
        by_label[ends.searchsorted(spots * ends[-1])],
        by_label[ends.searchsorted(near * ends[-1])],
    )


def _held_out_loss(cases: Matrix, learn: Callable[[Matrix], ArrayTree]) -> float:
    """The Brier score, by cross-validation, of the class shares that each answer stands for."""
    classes = cases.class_count
    pairs = np.zeros(classes**2)
    for kept, held_out in assign_folds(cases.weights, _FOLDS):
        tree = learn(replace(cases, weights=kept))
        pairs += np.bincount(
            Router(cases, tree).classes() * classes + cases.labels, held_out, len(pairs)
        )
    by_answer = pairs.reshape(classes, classes)
    hits = (by_answer**2).sum(axis=1) / np.maximum(by_answer.sum(axis=1), 1e-9)
    return float(1 - hits.sum() / pairs.sum())
