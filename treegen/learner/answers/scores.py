"""Each leaf's chance of the positive class, from its tally."""

import math

from treegen.learner import tuning
from treegen.learner.answers.evidence import has_moved
from treegen.learner.objectives import LogLoss
from treegen.model.tree import Node, Tree


def scored(tree: Tree, objective: LogLoss) -> Tree:
    """A leaf keeps the score that it has, for as long as the tally that it reports stands."""
    above = {0: (objective.rate * tree[0].tally.weight + 0.5) / (tree[0].tally.weight + 1)}
    nodes = list(tree)
    for position, node in enumerate(tree):
        positives, weight = node.tally.weights.get(objective.positive, 0), node.tally.weight
        positives, weight = (
            positives + tuning.PARENT_CASES * above[position],
            weight + tuning.PARENT_CASES,
        )
        above |= dict.fromkeys(node.children, positives / weight)
        if node.label is None or _stands(node):
            continue
        if node.score is not None and not node.reported.size:
            positives, weight = (
                positives + tuning.TEACHER_CASES * node.score,
                weight + tuning.TEACHER_CASES,
            )
        nodes[position] = node._replace(score=rounded(positives / weight), reported=node.tally)
    return tuple(nodes)


def _stands(leaf: Node) -> bool:
    return leaf.score is not None and not has_moved(leaf.reported.weights, leaf.tally.weights)


def rounded(chance: float) -> float:
    """To two decimals, or three and more where the chance is near 0 or 1, which it never is."""
    nearness = max(min(chance, 1 - chance), 1e-6)
    places = max(2, -math.floor(math.log10(nearness / 3)))
    return round(min(max(chance, 1e-6), 1 - 1e-6), places)
