"""Updating one tree: each subtree is kept, replaced by a branch, or grown again.

Going down, each test is adjusted if that is clearly better. Coming back up, each subtree is
compared with its largest branches and with a tree grown afresh from its cases. A candidate
wins only by more than chance, and by more the more rules it rewrites. So the smallest
change that explains the new cases is made first, and leaves nothing for a larger one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen import progress
from treegen.data.dataset import CategoryColumn, Doubles, NumberColumn, Rows
from treegen.learner import tuning
from treegen.learner.kernel.constants import MEAN
from treegen.learner.kernel.pruner import ErrorBound
from treegen.learner.kernel.router import Router
from treegen.learner.objectives import ErrorCount
from treegen.learner.problem import Problem
from treegen.learner.routing import arrivals, divided
from treegen.learner.settings import Settings
from treegen.learner.trees.algorithms import ALGORITHMS
from treegen.learner.trees.assemble import FittedTree, assemble
from treegen.learner.update.mutable_tree import MutableTree, add_tree, restricted, tallied
from treegen.learner.update.splits import (
    adjusted_groups,
    adjusted_threshold,
    net_gain,
)
from treegen.model.schema import Feature
from treegen.model.trampoline import Recursion, trampoline
from treegen.model.tree import Membership, Threshold, Tree


class _Subtree(NamedTuple):
    """A root in the mutable tree, and how it does on the augmented cases that reach its place."""

    root: int
    losses: Doubles
    errors: float
    leaves: int


def updated_tree(
    old: Tree,
    schema: Mapping[str, Feature],
    problem: Problem,
    settings: Settings,
    fresh: FittedTree,
) -> Tree:
    """`schema` is the old tree's, and `fresh` is what a new build would give."""
    settings = replace(settings, leaf_penalty=fresh.leaf_penalty)
    unit = _loss_unit(problem, fresh)
    for may_grow in (True, False):
        updater = _Updater(restricted(old, schema, problem), problem, settings, may_grow, unit)
        best = updater.best(assemble(fresh, problem))
        if not settings.max_leaves or best.leaves <= settings.max_leaves:
            return tallied(updater.nodes, best.root, problem.cases)
    return assemble(fresh, problem)


def _loss_unit(problem: Problem, fresh: FittedTree) -> float:
    """The loss that counts as one error."""
    objective, real = problem.objective, problem.real
    if isinstance(objective, ErrorCount):
        return 1
    estimates = fresh.tree.sums[Router(real, fresh.tree).leaves(), MEAN]
    losses = objective.losses(estimates, real, np.arange(len(real)))
    return tuning.CHANCES_AN_ERROR * objective.chance_loss(
        float(np.average(losses, weights=real.weights))
    )


class _Updater:
    def __init__(
        self, nodes: MutableTree, problem: Problem, settings: Settings, may_grow: bool, unit: float
    ) -> None:
        self.nodes = nodes
        self._problem = problem
        self._settings = settings
        self._unit = unit
        self._penalty = (settings.leaf_penalty or 0) / unit
        # A leaf's errors on real cases are optimistic. On synthetic ones they hardly are.
        is_optimistic = isinstance(problem.objective, ErrorCount) and not problem.is_augmented
        self._bound = ErrorBound(
            settings.confidence if is_optimistic and not settings.spends else 1
        )
        self._may_grow = may_grow
        self._real_columns = problem.cases.column_named
        self._columns = problem.augmented_columns()
        # What each leaf predicts, from the cases that first reach it.
        self._estimates: dict[int, float] = {}
        self._old_size, self._visited = len(nodes), 0
        self._is_exact = False

    def best(self, fresh: Tree) -> _Subtree:
        rows = np.arange(len(self._problem.augmented))
        self._evaluated(0, rows)
        anew = self._evaluated(add_tree(self.nodes, fresh), rows)
        # Where a new build gets every case right, the cases are rules, and no error is noise.
        self._is_exact = isinstance(self._problem.objective, ErrorCount) and not anew.losses.any()
        kept = trampoline(self._visit(0, np.arange(len(self._problem.real)), rows, 0))
        return self._winner(kept, [anew], rows)

    def _visit(self, root: int, real_rows: Rows, rows: Rows, depth: int) -> Recursion[_Subtree]:
        self._visited += 1
        progress.report("Updating", self._visited / self._old_size)
        if self.nodes[root].test is None or not len(real_rows):
            kept = self._evaluated(root, rows)
        else:
            kept = yield self._with_updated_branches(root, real_rows, rows, depth)
        # With next to no errors and no rules to spare, nothing could win by enough.
        could_save = kept.errors + tuning.KEPT_SHARE * self._penalty * (kept.leaves - 1)
        is_settled = could_save <= tuning.CHANGE_PENALTY + tuning.RULE_PENALTY * kept.leaves
        if not len(real_rows) or (is_settled and not self._must_change(kept)):
            return kept
        return self._winner(kept, list(self._candidates(kept, real_rows, rows, depth)), rows)

    def _must_change(self, kept: _Subtree) -> bool:
        return self._is_exact and bool(kept.losses.any())

    def _with_updated_branches(
        self, root: int, real_rows: Rows, rows: Rows, depth: int
    ) -> Recursion[_Subtree]:
        self._adjust_split(root, real_rows, rows)
        node = self.nodes[root]
        assert node.test
        real_parts = divided(node, self._real_columns, real_rows)
        parts = divided(node, self._columns, rows)
        losses, branches = np.empty(len(rows)), []
        for child, real_part, part in zip(node.children, real_parts, parts):
            branches.append((yield self._visit(child, real_part, part, depth + 1)))
            losses[rows.searchsorted(part)] = branches[-1].losses
        self.nodes[root] = node._replace(children=tuple(branch.root for branch in branches))
        errors, leaves = sum(b.errors for b in branches), sum(b.leaves for b in branches)
        return _Subtree(root, losses, errors, leaves)

    def _adjust_split(self, root: int, real_rows: Rows, rows: Rows) -> None:
        node, augmented = self.nodes[root], self._problem.augmented
        if not isinstance(node.test, Threshold | Membership):
            return
        losses = np.array([self._evaluated(child, rows).losses for child in node.children])
        weights = augmented.weights[rows]
        column = self._columns[node.test.feature].take(rows)
        real = self._real_columns[node.test.feature]
        if isinstance(column, NumberColumn) and isinstance(real, NumberColumn):
            node = adjusted_threshold(node, column, real.codes[real_rows], losses, weights)
        elif isinstance(column, CategoryColumn):
            node = adjusted_groups(node, column, losses, weights)
        self.nodes[root] = node

    def _candidates(
        self, kept: _Subtree, real_rows: Rows, rows: Rows, depth: int
    ) -> Iterator[_Subtree]:
        children = self.nodes[kept.root].children
        for child in sorted(children, key=lambda child: -self.nodes[child].tally.weight)[:2]:
            yield self._evaluated(child, rows)
        part = self._problem.take(real_rows, rows)
        limit = self._settings.max_leaves if self._may_grow else kept.leaves
        settings = replace(
            self._settings, max_depth=self._settings.max_depth - depth, max_leaves=limit
        )
        with progress.heard_by(None):
            fit = ALGORITHMS[settings.algorithm].fit(part, settings)
        yield self._evaluated(add_tree(self.nodes, assemble(fit, part)), rows)

    def _evaluated(self, root: int, rows: Rows) -> _Subtree:
        augmented, objective = self._problem.augmented, self._problem.objective
        losses, sums = np.empty(len(rows)), []
        for leaf, reached in arrivals(self.nodes, self._columns, rows, root):
            if leaf not in self._estimates:
                self._estimates[leaf] = objective.estimate(self.nodes[leaf], augmented, reached)
            own = objective.losses(self._estimates[leaf], augmented, reached) / self._unit
            losses[rows.searchsorted(reached)], weights = own, augmented.weights[reached]
            sums.append((weights.sum(), (weights * own).sum()))
        errors = sum(self._bound.errors(*each) for each in sums)
        return _Subtree(root, losses, float(errors), max(1, len(sums)))

    def _winner(self, kept: _Subtree, candidates: list[_Subtree], rows: Rows) -> _Subtree:
        weights = self._problem.augmented.weights[rows]

        def advantage(other: _Subtree) -> float:
            fewer = kept.leaves - other.leaves
            saved = (
                kept.errors - other.errors + self._penalty * min(fewer, tuning.KEPT_SHARE * fewer)
            )
            affected = (weights * (kept.losses - other.losses) ** 2).sum()
            rewritten = tuning.RULE_PENALTY * (kept.leaves + other.leaves)
            return float(net_gain(saved - rewritten, affected))

        if self._must_change(kept):
            exact = (each for each in candidates if not each.losses.any())
            return max(exact, key=advantage, default=kept)
        best = max(candidates, key=advantage)
        return best if advantage(best) > 0 else kept
