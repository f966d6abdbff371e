"""A saved tree's nodes, checked against the schema and linked to their children."""

from collections.abc import Sequence
from typing import Any

from treegen import limits
from treegen.model.schema import Feature
from treegen.model.storage.values import LARGEST_WHOLE, Flaw, decoded, require, require_keys
from treegen.model.tree import HasWord, Membership, Node, Presence, Tally, Test, Threshold, Tree
from treegen.prose import quoted

_TALLY_KEYS = ("cases", "weights")
_NODE_KEYS = (*_TALLY_KEYS, "quoted")
# Leaves room for any sum of weights to be finite.
_LARGEST_WEIGHT = 1e300


class TreeReader:
    def __init__(self, classes: Sequence[str], features: Sequence[Feature]) -> None:
        self._classes = set(classes)
        self._kinds = {feature.name: feature.kind for feature in features}
        self._values = {feature.name: set(feature.values) for feature in features}

    def tree(self, raw: Any, place: str, is_last: bool) -> Tree:
        nodes = []
        for number, line in enumerate(decoded(raw, list, place), 1):
            try:
                nodes.append(self._node(line, is_last))
            except Flaw as flaw:
                raise Flaw(f"at node {number} of {place}, {flaw}") from None
        return _linked(nodes, place)

    def _node(self, raw: Any, is_last: bool) -> Node:
        require(type(raw) is dict, "there must be an object")
        tally = shown = self._tally(raw)
        if "quoted" in raw:
            require_keys(raw["quoted"], _TALLY_KEYS, '"quoted"')
            shown = self._tally(raw["quoted"])
        if "label" not in raw:
            test, fallback = self._test(raw)
            return Node(None, tally, shown, test, fallback=fallback)
        require_keys(raw, ("label", *_NODE_KEYS), "the leaf")
        label = raw["label"]
        if label is None:
            require(not is_last, "a leaf of the last tree must have a label")
        else:
            require(type(label) is str and label in self._classes, "the label must be a class")
        return Node(label, tally, shown)

    def _test(self, raw: dict[str, Any]) -> tuple[Test, int]:
        """The test, and the branch for a missing value."""
        name = decoded(raw.get("if"), str, '"if"')
        if (kind := self._kinds.get(name)) is None:
            raise Flaw(f"{quoted(name)} is not a feature")
        if kind == "text":
            require_keys(raw, ("if", "has", *_NODE_KEYS), "the test of a text")
            word = decoded(raw.get("has"), str, '"has"')
            require(word, '"has" must be a word')
            return HasWord(name, word), 1
        if raw.get("present") is True:
            require_keys(raw, ("if", "present", *_NODE_KEYS), "the test of presence")
            return Presence(name), 1
        key = "at_most" if kind == "number" else "in"
        require_keys(raw, ("if", key, "else", *_NODE_KEYS), f"the test of a {kind}")
        fallback = decoded(raw.get("else"), int, '"else"')
        test: Test
        if kind == "number":
            test = Threshold(name, decoded(raw.get(key), float, '"at_most"'))
        else:
            test = self._membership(name, raw.get(key), fallback)
        require(0 <= fallback < _branch_count(test), '"else" must be one of the branches')
        return test, fallback

    def _membership(self, name: str, raw: Any, fallback: int) -> Membership:
        groups = decoded(raw, tuple[tuple[str, ...], ...], '"in"')
        values = [value for group in groups for value in group]
        require(len(groups) > 1, '"in" must have at least two groups')
        require(len(set(values)) == len(values), "a value is listed twice")
        require(self._values[name].issuperset(values), "a value is not one of the feature's")
        require(all(groups[:fallback] + groups[fallback + 1 :]), "a group is empty")
        return Membership(name, groups)

    def _tally(self, raw: dict[str, Any]) -> Tally:
        cases = self._by_class(raw.get("cases"), "cases", (int,), LARGEST_WHOLE)
        weights = cases
        if "weights" in raw:
            weights = self._by_class(raw["weights"], "weights", (int, float), _LARGEST_WEIGHT)
        return Tally(cases, {name: float(weight) for name, weight in weights.items()})

    def _by_class(self, raw: Any, key: str, kinds: tuple[type, ...], most: float) -> dict[str, Any]:
        if type(raw) is not dict or not self._classes.issuperset(raw):
            raise Flaw(f'"{key}" must be an object whose keys are classes')
        for amount in raw.values():
            if type(amount) not in kinds or not 0 <= amount <= most:
                raise Flaw(f'"{key}" has an impossible amount')
        return raw


def _branch_count(test: Test) -> int:
    return len(test.groups) if isinstance(test, Membership) else 2


def _linked(nodes: Sequence[Node], place: str) -> Tree:
    """Nodes in preorder, each given its children: the next subtrees, one for each branch."""
    linked = list(nodes)
    roots: list[int] = []
    heights = [0] * len(nodes)
    for position in reversed(range(len(nodes))):
        if (test := nodes[position].test) is not None:
            if (count := _branch_count(test)) > len(roots):
                raise Flaw(f"{place} ends before all its branches do")
            children = tuple(roots.pop() for _ in range(count))
            linked[position] = nodes[position]._replace(children=children)
            heights[position] = 1 + max(heights[child] for child in children)
        roots.append(position)
    require(len(roots) == 1, f"{place} must have exactly one root")
    require(
        heights[0] <= limits.TREE_DEPTH,
        f"{place} is over {limits.TREE_DEPTH:,} tests deep, the limit",
    )
    return tuple(linked)
