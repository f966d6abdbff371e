"""The counts that a node reports, which stand until its evidence moves materially."""

import math
from collections.abc import Callable, Mapping

from treegen.learner import tuning
from treegen.model.tree import Node, Tally, Tree, combined


def to_report(reported: Tally, today: Tally, classes: tuple[str, ...]) -> Tally:
    is_known = {*reported.cases, *reported.weights}.issubset(classes)
    return reported if is_known and not has_moved(reported.cases, today.cases) else today


def has_moved(reported: Mapping[str, float], today: Mapping[str, float]) -> bool:
    """Whether these counts or weights of each class have moved materially."""
    was, now = sum(reported.values()), sum(today.values())
    if not min(was, now) or max(was, now) > tuning.MATERIAL_FACTOR * min(was, now) + 2:
        return True
    label = max(reported, key=reported.__getitem__)
    expected = (was - reported[label]) * now / was
    return abs(now - today.get(label, 0) - expected) > tuning.MATERIAL_DEVIATIONS * math.sqrt(
        expected + 1
    )


def with_leaves(tree: Tree, change: Callable[[int, Node], Node], classes: tuple[str, ...]) -> Tree:
    """The tree with each leaf changed, given its position, and its tests' tallies to match."""
    nodes = list(tree)
    for position, node in reversed(list(enumerate(tree))):
        if node.test is None:
            nodes[position] = change(position, node)
        else:
            tally = combined(nodes[child].tally for child in node.children)
            is_new = node.reported == node.tally
            reported = tally if is_new else to_report(node.reported, tally, classes)
            nodes[position] = node._replace(tally=tally, reported=reported)
    return tuple(nodes)
