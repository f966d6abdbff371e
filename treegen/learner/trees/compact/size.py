"""How large a tree is worth reviewing: each doubling of the rules must pay for itself."""

import numpy as np

from treegen.data.dataset import Doubles
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.pruner import ErrorBound
from treegen.learner.objectives import ErrorCount, LogLoss, SquaredError
from treegen.learner.problem import Problem
from treegen.learner.settings import DEFAULT_CONFIDENCE, Settings
from treegen.learner.trees.pruning import pruned_at, pruning_path

# By task: the penalty on `log(leaves)`, and how many times what a leaf saves by chance it must save
# among synthetic cases. LogLoss gives the noisy real cases more weight.
_PENALTIES = {LogLoss: (0.018, 2.5), SquaredError: (0.025, 1.0)}


def best_size(tree: ArrayTree, problem: Problem, settings: Settings) -> tuple[ArrayTree, float]:
    """The best of the nested subtrees, and the loss that one more leaf would have to save."""
    strictness = ErrorBound(settings.confidence).z / ErrorBound(DEFAULT_CONFIDENCE).z
    least_penalties, losses, leaves = pruning_path(tree)
    choose = _by_errors if isinstance(problem.objective, ErrorCount) else _by_share
    best, leaf_penalty = choose(losses, leaves, problem, strictness)
    return pruned_at(tree, max(least_penalties[best], 0)), leaf_penalty


def least_split_loss(problem: Problem, settings: Settings) -> float:
    """A node with no more loss than this is not split, since it would only be pruned again."""
    is_pruned = settings.prune and not settings.spends
    if not isinstance(problem.objective, ErrorCount):
        weight = problem.whole_weight
        share = 1e-4 if problem.is_augmented else min(3e-4, 1e-9 * weight)
        return weight * problem.objective.constant_loss * share / (1 if is_pruned else 10)
    if problem.is_augmented:
        return 0.3
    # Large data has a penalty above 1. Pruning then removes nearly every split of a node whose loss
    # is under the penalty's square.
    penalty, _ = _error_penalties(problem)
    return max(penalty, penalty**2) if is_pruned else 0


def _by_errors(
    losses: Doubles, leaves: Doubles, problem: Problem, strictness: float
) -> tuple[int, float]:
    """The least `sqrt(errors) + penalty * log(leaves)`.

    A count of errors is uncertain by about its root. So each doubling of the rules must
    save a set number of standard errors, and cases without noise are learned exactly.
    """
    per_leaf, size_penalty = _error_penalties(problem)
    size_penalty *= strictness
    roots = np.sqrt(losses + per_leaf * leaves)
    best = int(np.argmin(roots + size_penalty * np.log(leaves)))
    return best, float(per_leaf + 2 * size_penalty * roots[best] / leaves[best])


def _error_penalties(problem: Problem) -> tuple[float, float]:
    """The complexity penalties: the loss that any leaf must save, and that on `log(leaves)`.

    They rise with the data, which has more to fit by chance but is no easier to review.
    """
    totals = np.bincount(problem.real.labels, problem.real.weights)
    thousands = totals.sum() / 1000
    if problem.is_augmented:
        # On a few dozen cases, small differences in a forest's votes are chance.
        return min(0.3, max(0.1, 7 / totals.sum())), 0.72 * thousands**0.5
    return 0.008 * (totals.sum() - totals.max()) ** 0.5, 0.5 * thousands**0.25


def _by_share(
    losses: Doubles, leaves: Doubles, problem: Problem, strictness: float
) -> tuple[int, float]:
    """The same for a score or a number, by the share of the constant answer's loss that is left.

    A share is least certain near a half, so it is judged by the arcsine of its root. A weak signal
    then earns its first rules, and a clean one its last.
    """
    objective, weight = problem.objective, problem.real.weights.sum()
    assert not isinstance(objective, ErrorCount)
    size_penalty, chances = _PENALTIES[type(objective)]
    size_penalty *= strictness
    # A teacher's answers lack the noise of the real ones, which no rule can explain.
    total = max(losses[-1], weight * objective.constant_loss, 1e-300)
    losses = np.maximum(losses, 0) + total - losses[-1]
    # On real cases, the best of many tests saves several times what one does by chance.
    per_leaf = np.array([objective.chance_loss(loss / weight) for loss in losses])
    per_leaf *= chances if problem.is_augmented else 12
    shares = np.clip((losses + per_leaf * (leaves - 1)) / total, 0, 1)
    merits = np.arcsin(np.sqrt(shares)) + size_penalty * np.log(leaves)
    best = int(np.argmin(merits))
    step, share = size_penalty / leaves[best], shares[best]
    return best, float(per_leaf[best] + total * step * (2 * np.sqrt(share * (1 - share)) + step))
