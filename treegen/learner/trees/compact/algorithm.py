"""The default learner's steps: grow two-way tests, choose a size, and improve the tree at that size."""

import numpy as np

from treegen.learner import tuning
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import ENTROPY, KIND, LEAF
from treegen.learner.problem import Problem
from treegen.learner.settings import Settings
from treegen.learner.trees.assemble import FittedTree
from treegen.learner.trees.compact.growth import grown_tree, with_real_support
from treegen.learner.trees.compact.refit import refitted
from treegen.learner.trees.compact.reorder import reordered
from treegen.learner.trees.compact.size import best_size
from treegen.learner.trees.pruning import BestSubtrees, pruned_at, recounted, weakest_links
from treegen.learner.trees.thresholds import short_thresholds


def compact(problem: Problem, settings: Settings) -> FittedTree:
    pruned = grown = grown_tree(problem, settings)
    penalty, limit = settings.leaf_penalty or 0.0, settings.max_leaves
    if settings.prune and settings.leaf_penalty is not None:
        pruned = _improved(pruned_at(grown, penalty), problem, settings, penalty)
    elif settings.prune and not settings.spends:
        leaves, penalty = best_size(grown, problem, settings)
        pruned = _improved(
            _best_within(leaves, grown, problem, settings), problem, settings, penalty
        )
    if limit and _by_real_cases(pruned, problem).leaf_count() > limit:
        pruned = _best_within(limit, pruned, problem, settings)
        if settings.spends:
            # What the last rule saved is what any other must save in an update.
            penalty = float(weakest_links(pruned).penalties[-1:].sum())
        pruned = _improved(pruned, problem, settings, 0)
    tree = _by_real_cases(pruned, problem)
    return FittedTree(
        tree,
        short_thresholds(tree, problem.real),
        lambda: _by_real_cases(grown, problem),
        penalty,
        taught=pruned if problem.is_augmented else None,
    )


def _best_within(leaves: int, tree: ArrayTree, problem: Problem, settings: Settings) -> ArrayTree:
    """The best top of a large tree need not be the best small tree, so the folds' trees compete."""
    rivals = problem.rivals if problem.real.codes.size <= tuning.MOST_RIVAL_CELLS else ()
    trees = [_top(tree, leaves)]
    trees += (with_real_support(_top(each, leaves), problem, settings) for each in rivals)
    if settings.spends and problem.is_augmented:
        # Rules are not to be spent on tests that change no real case's answer.
        trees = [recounted(_by_real_cases(each, problem), problem.augmented) for each in trees]
    best = min((BestSubtrees(each, leaves) for each in trees), key=lambda each: each.costs(0).min())
    return best.subtree(best.best()).part(0)


def _top(tree: ArrayTree, leaves: int) -> ArrayTree:
    """Without the tests that are too weak to be among so many leaves."""
    links, top = weakest_links(tree), tree.copy()
    last = links.penalties[: leaves + tuning.SPARE_LEAVES].min(initial=np.inf)
    top.nodes[links.rows[links.penalties < last], KIND] = LEAF
    return top.part(0)


def _improved(tree: ArrayTree, problem: Problem, settings: Settings, penalty: float) -> ArrayTree:
    if not 1 < tree.leaf_count() <= tuning.MOST_IMPROVED_LEAVES:
        return tree
    kept = penalty * tuning.KEPT_LEAF_GAIN
    swapped = reordered(tree, problem.augmented, kept)
    if swapped.leaf_count() < tree.leaf_count():
        tree = with_real_support(swapped, problem, settings)
    # Only for classes is the criterion not the loss, and only many cases can bear a second search.
    if problem.real.criterion == ENTROPY and problem.is_augmented:
        tree = refitted(tree, problem.augmented, tuning.REFIT_GAIN * max(penalty, tuning.LEAF_LOSS))
        tree = pruned_at(with_real_support(tree, problem, settings), kept)
    return tree


def _by_real_cases(tree: ArrayTree, problem: Problem) -> ArrayTree:
    """Label the leaves by real cases alone, so that no rule contradicts its printed counts."""
    return pruned_at(recounted(tree, problem.real), 0) if problem.is_augmented else tree
