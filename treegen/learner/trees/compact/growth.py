"""Growing the large tree from which the default learner's rules are chosen."""

from treegen.learner import tuning
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import BEST_BRANCH, ENTROPY
from treegen.learner.kernel.grow import grow
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.trees.pruning import pruned_at, recounted, supported


def grown_tree(problem: Problem, settings: Settings) -> ArrayTree:
    """With its sums on the augmented cases."""
    parameters = _parameters(problem, settings)
    if parameters not in problem.grown:
        tree = pruned_at(grow(problem.augmented, parameters), 0)
        if problem.is_augmented:
            tree = with_real_support(tree, problem, settings)
        problem.grown[parameters] = tree.part(0)
    return problem.grown[parameters]


def with_real_support(tree: ArrayTree, problem: Problem, settings: Settings) -> ArrayTree:
    """Without the branches that have too few real cases, and with sums on the augmented ones."""
    tree = supported(tree, problem.real, _least_cases(problem, settings))
    return recounted(tree, problem.augmented)


def _least_cases(problem: Problem, settings: Settings) -> float:
    """The real cases that a rule needs. One odd case must not get a score or number of its own."""
    if settings.min_cases or problem.real.criterion == ENTROPY:
        return settings.min_cases
    return min(tuning.LEAST_CASES, problem.whole_weight / 20)


def _parameters(problem: Problem, settings: Settings) -> Parameters:
    least, is_pruned = _least_cases(problem, settings), settings.prune and not settings.spends
    # Synthetic cases are less noisy than their weight suggests, so the MDL penalties are lower.
    noise = problem.real_share**2
    # A node with less loss would only be pruned again.
    least_loss = max(2 * tuning.LEAF_LOSS, tuning.LEAST_SPLIT_SHARE * problem.whole_loss)
    return Parameters(
        BEST_BRANCH,
        settings.by_ratio(problem.real.criterion == ENTROPY and not problem.is_augmented),
        max(least, 1) / 2 if problem.is_augmented else least,
        settings.max_depth,
        min_word_cases=tuning.LEAST_CASES,
        value_sets=True,
        # Rules that must be spent go to thresholds, which fit chance far less than sets do.
        cut_penalty=max(noise * (not settings.spends), tuning.CUT_PENALTY),
        set_penalty=max(noise, tuning.SET_PENALTY),
        word_penalty=tuning.WORD_PENALTY,
        min_loss=least_loss if is_pruned else least_loss / 10,
    )
