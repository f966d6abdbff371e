"""The default learner's steps: grow two-way tests, choose a size, and shorten thresholds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import BEST_BRANCH, LOSS, TIE
from treegen.learner.kernel.grow import grow
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.objectives import ErrorCount
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.trees.assemble import FittedTree
from treegen.learner.trees.compact.distillation import with_synthetic_cases
from treegen.learner.trees.compact.reorder import reordered
from treegen.learner.trees.compact.size import best_size, least_split_loss
from treegen.learner.trees.pruning import (
    BestSubtrees,
    pruned_at,
    recounted,
    supported,
)
from treegen.learner.trees.thresholds import short_thresholds

# Each swap prunes a subtree again, which takes too long where they number hundreds.
_MOST_REORDERED_LEAVES = 150
# Under --max-leaves, trees that draw their features at random compete too, as time allows.
_MOST_VARIANTS = 6
_VARIANT_CELLS = 3_000_000
_LEAST_CASES = 3
_TOP_LEAVES = 4


def augment(problem: Problem, settings: Settings) -> Problem:
    plain = replace(settings, max_leaves=None, prune=True, spends=False)

    def plain_tree(cases: Matrix) -> ArrayTree:
        part = replace(problem, real=cases, augmented=cases)
        return _pruned(_grown(part, _parameters(part, plain), plain), part, plain)[0]

    return replace(problem, augmented=with_synthetic_cases(problem, plain_tree))


def compact(problem: Problem, settings: Settings) -> FittedTree:
    grown = _grown(problem, _parameters(problem, settings), settings)
    spends = settings.spends and settings.leaf_penalty is None
    pruned, leaf_penalty = grown, 0.0
    if settings.prune and not spends:
        pruned, leaf_penalty = _pruned(grown, problem, settings)
        if pruned.leaf_count() == 1:
            # A rule that pays may lie under a test that does not, so the top is reordered first.
            tops = BestSubtrees(_expected(grown, problem, settings), _TOP_LEAVES)
            top = reordered(
                tops.subtree(tops.best(0)),
                problem.augmented,
                problem.bound(settings),
                TIE,
                drops_any=True,
            )
            pruned, leaf_penalty = _pruned(recounted(top, problem.augmented), problem, settings)
        pruned = _reordered(pruned, problem, settings, leaf_penalty)
    tree = _by_real_cases(pruned, problem)
    if settings.max_leaves and tree.leaf_count() > settings.max_leaves:
        others = (_grown(problem, each, settings) for each in _variants(problem, settings))
        expected = (_expected(each, problem, settings) for each in chain([pruned], others))
        sizes = (BestSubtrees(each, settings.max_leaves) for each in expected)
        best = min(sizes, key=lambda each: each.costs(leaf_penalty).min())
        pruned = best.subtree(best.best(leaf_penalty))
        tree = _by_real_cases(pruned, problem)
        if spends:
            # What the last rules saved is what any other must save in an update.
            last = best.costs(0)[-4:]
            leaf_penalty = max(0.0, float(last[0] - last[-1]) / max(1, len(last) - 1))
    return FittedTree(
        tree,
        short_thresholds(tree, problem.real),
        lambda: _by_real_cases(grown, problem),
        leaf_penalty,
        taught=pruned if problem.is_augmented else None,
    )


def _parameters(problem: Problem, settings: Settings) -> Parameters:
    parameters = Parameters(
        BEST_BRANCH,
        settings.by_ratio(default=not problem.is_augmented),
        settings.min_cases,
        settings.max_depth,
        min_word_cases=3,
        value_sets=True,
        cut_penalty=1,
        set_penalty=1,
        word_penalty=0.5,
        subsamples=True,
    )
    if problem.is_augmented:
        # Synthetic cases are less noisy than their weight suggests, so the MDL penalties are lower.
        parameters = replace(parameters, min_cases=0.5, cut_penalty=0.1, set_penalty=0.3)
    elif settings.spends:
        parameters = replace(parameters, cut_penalty=0.1, set_penalty=0.3)
    if not isinstance(problem.objective, ErrorCount):
        least = max(
            _least_cases(problem, settings) * (0.5 if problem.is_augmented else 1),
            parameters.min_cases * problem.is_augmented,
        )
        parameters = replace(parameters, by_ratio=settings.by_ratio(False), min_cases=least)
    return replace(parameters, min_loss=least_split_loss(problem, settings))


def _least_cases(problem: Problem, settings: Settings) -> float:
    """The real cases that a rule needs. One odd case must not get a score or number of its own."""
    if settings.min_cases or isinstance(problem.objective, ErrorCount):
        return settings.min_cases
    return min(_LEAST_CASES, problem.whole_weight / 20)


def _variants(problem: Problem, settings: Settings) -> Iterator[Parameters]:
    """The best top of a large tree need not be the best small tree, so several are grown."""
    yield (parameters := _parameters(problem, settings))
    if not settings.criterion:
        yield replace(parameters, by_ratio=not parameters.by_ratio)
    features = len(problem.real.kinds)
    cells = len(problem.augmented) * features + len(problem.augmented.words)
    for seed in range(min(_MOST_VARIANTS, _VARIANT_CELLS // cells) if features > 1 else 0):
        yield replace(parameters, feature_draws=features // 2, seed=seed)


def _grown(problem: Problem, parameters: Parameters, settings: Settings) -> ArrayTree:
    if parameters not in problem.grown:
        tree = pruned_at(grow(problem.augmented, parameters), 0)
        if problem.is_augmented:
            tree = recounted(
                supported(tree, problem.real, _least_cases(problem, settings)), problem.augmented
            )
            if settings.spends:
                # Rules are not to be spent on tests that change no real case's answer.
                tree = recounted(_by_real_cases(tree, problem), problem.augmented)
        problem.grown[parameters] = tree
    return problem.grown[parameters]


def _by_real_cases(tree: ArrayTree, problem: Problem) -> ArrayTree:
    """Label the leaves by real cases alone, so that no rule contradicts its printed counts."""
    return pruned_at(recounted(tree, problem.real), 0) if problem.is_augmented else tree


def _expected(tree: ArrayTree, problem: Problem, settings: Settings) -> ArrayTree:
    """The tree with the loss that its nodes are expected to have on new cases."""
    tree = tree.copy()
    tree.sums[:, LOSS] = problem.expected_losses(tree.sums, settings)
    return tree


def _pruned(grown: ArrayTree, problem: Problem, settings: Settings) -> tuple[ArrayTree, float]:
    tree = _expected(grown, problem, settings)
    if settings.leaf_penalty:
        return pruned_at(tree, settings.leaf_penalty), settings.leaf_penalty
    return best_size(tree, problem, settings)


def _reordered(tree: ArrayTree, problem: Problem, settings: Settings, penalty: float) -> ArrayTree:
    if tree.leaf_count() > _MOST_REORDERED_LEAVES:
        return tree
    swapped = reordered(tree, problem.augmented, problem.bound(settings), penalty, drops_any=False)
    if swapped.leaf_count() == tree.leaf_count():
        return tree
    return recounted(
        supported(swapped, problem.real, _least_cases(problem, settings)), problem.augmented
    )
