"""The proof that a model keeps to a policy, over all inputs. It needs no data."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from treegen.model.conditions import Numbers
from treegen.model.model import Model
from treegen.model.policy import Constraints, Policy
from treegen.model.policy.literals import last_value
from treegen.model.policy.monotone import candidate_pairs
from treegen.model.policy.search import Example, Inputs, Search
from treegen.model.rules.chains import Place, Rule
from treegen.model.schema import Feature
from treegen.model.tree import AllOf, Node, Threshold, features_of
from treegen.prose import decimal, quoted

Clause = Literal["never_test", "test_first", "cuts", "monotone", "rule"]


class RuledRecord(NamedTuple):
    """A record, and the rule that it meets."""

    record: Example
    rule: Rule

    def __str__(self) -> str:
        rule = self.rule
        cells = ", ".join(f"{quoted(name)}: {quoted(cell)}" for name, cell in self.record.items())
        answer = rule.task.literal(rule.label or "")
        score = "" if rule.score is None else f" with score {decimal(rule.score)}"
        return f"{{{cells}}} gets {answer}{score}, by rule {rule.number}"


class Breach(NamedTuple):
    """
    subject   the column, or the pin's name
    examples  a record or two that show it; none for a test that no record reaches
    """

    clause: Clause
    subject: str
    message: str
    examples: tuple[RuledRecord, ...]


def breaches(model: Model, policy: Policy | None = None) -> list[Breach]:
    """One for each column or pin that is not kept to. The policy is by default the model's own."""
    found: dict[tuple[Clause, str], Breach] = {}
    for breach, _ in Proof(model, policy or model.policy).failures(found):
        found.setdefault((breach.clause, breach.subject), breach)
    return list(found.values())


def breaching_leaves(model: Model, policy: Policy) -> set[Place]:
    """Every leaf that takes part in a breach, or lies under a test that is one."""
    waiting = list({place for _, places in Proof(model, policy).failures() for place in places})
    seen = set(waiting)
    for index, position in waiting:
        children = {(index, child) for child in model.trees[index][position].children} - seen
        seen |= children
        waiting += children
    return {(index, position) for index, position in seen if not model.trees[index][position].test}


def untestable(features: Iterable[Feature], policy: Constraints) -> dict[str, tuple[Clause, str]]:
    """The features that learned rules may not test, each with the clause and name that say so.

    Beside `never_test`, these are the other readings of a monotone column: a later date may have
    any weekday.
    """
    monotone = {*policy.rising, *policy.falling}
    found: dict[str, tuple[Clause, str]] = {}
    for feature in features:
        for name in (feature.name, *feature.columns):
            if name in policy.never_test:
                found[feature.name] = "never_test", name
            elif name in monotone and feature.name not in monotone:
                found.setdefault(feature.name, ("monotone", name))
    return found


_Failures = Iterator[tuple[Breach, tuple[Place, ...]]]


class Proof:
    def __init__(self, model: Model, policy: Policy) -> None:
        self._model, self._policy = model, policy
        self._features = model.feature_named
        self._search = Search(model.trees, self._features)
        self._rule_at = {place: rule for rule in model.rules.rules for place in rule.leaves}
        self._first_learned = int(bool(model.policy.pins))

    def failures(self, known: Collection[tuple[Clause, str]] = ()) -> _Failures:
        """Each breach, with the nodes at fault. Clauses that are `known` to fail are passed over."""
        yield from self._pins()
        for clause, subject, message, place in (*self._tests(), *self._order()):
            if (clause, subject) not in known:
                examples = self._telling_apart(subject) if clause == "never_test" else None
                yield Breach(clause, subject, message, examples or self._reaching(place)), (place,)
        yield from self._monotone(known)

    def with_rules(
        self, places: Iterable[Place], records: Iterable[Example]
    ) -> tuple[RuledRecord, ...]:
        return tuple(map(RuledRecord, records, map(self._rule_at.__getitem__, places)))

    def _node(self, place: Place) -> Node:
        return self._model.trees[place[0]][place[1]]

    def _pins(self) -> _Failures:
        for count, pin in enumerate(self._policy.pins):
            taken = Inputs(self._features).past(self._policy.pins[:count]).meeting(pin.conditions)
            for place, inputs in self._search.leaves(taken):
                if self._node(place).label != pin.label and (records := inputs.examples()):
                    message = f"the pinned rule {quoted(pin.name)} must give {quoted(pin.label)}"
                    yield Breach("rule", pin.name, message, self.with_rules([place], records)), (
                        place,
                    )

    def _monotone(self, known: Collection[tuple[Clause, str]]) -> _Failures:
        model, policy = self._model, self._policy
        for pair in candidate_pairs(model.trees, self._features, policy):
            places = pair.lower, pair.upper
            lower, upper = map(self._node, places)
            if ("monotone", pair.column) in known:
                continue
            if model.task.stands_higher(lower, upper, policy.toward) and (two := pair.examples()):
                is_rising = pair.column in policy.rising
                moving = f"{'lower' if is_rising else 'raise'} the number"
                if policy.toward is not None:
                    way = "away from" if is_rising else "toward"
                    moving = f"move a record {way} {quoted(policy.toward)}"
                message = f"more of {quoted(pair.column)} must never {moving}"
                examples = self.with_rules(places if is_rising else places[::-1], two)
                yield Breach("monotone", pair.column, message, examples), places

    def _tests(self) -> Iterator[tuple[Clause, str, str, Place]]:
        forbidden = untestable(self._model.features, self._policy)
        for index, tree in enumerate(self._model.trees):
            is_learned = index >= self._first_learned
            for position, node in enumerate(tree):
                for name in features_of(node.test) if node.test else ():
                    clause, column = forbidden.get(name, (None, name))
                    if clause == "never_test" or (clause and is_learned):
                        message = f"{quoted(name)} must never be tested"
                        reason = "" if name == column else f", as it is read from {quoted(column)}"
                        yield clause, column, message + reason, (index, position)
                for name, threshold in _thresholds(node) if is_learned else ():
                    feature, cuts = self._features[name], self._policy.cuts.get(name, [threshold])
                    if last_value(feature, threshold) not in (last_value(feature, x) for x in cuts):
                        cut = feature.literal(threshold)
                        message = f"{quoted(name)} is tested at {cut}, which is not one of its cuts"
                        yield "cuts", name, message, (index, position)

    def _order(self) -> Iterator[tuple[Clause, str, str, Place]]:
        """The root tests the first column, and none is first tested below one that it precedes."""
        order = self._policy.test_first
        ranks = {
            f.name: min(
                (order.index(name) for name in (f.name, *f.columns) if name in order),
                default=len(order),
            )
            for f in self._model.features
        }
        for index in range(self._first_learned, len(self._model.trees)) if order else ():
            waiting: list[tuple[int, frozenset[int]]] = [(0, frozenset())]
            for position, above in waiting:
                if (node := self._node((index, position))).test is None:
                    continue
                own = frozenset(ranks[name] for name in features_of(node.test))
                if position == 0 and 0 not in own:
                    message = f"{quoted(order[0])} must be tested first"
                    yield "test_first", order[0], message, (index, position)
                for rank in sorted(own - above):
                    if rank < max(above, default=0):
                        message = f"{quoted(order[rank])} is tested below a column that it precedes"
                        yield "test_first", order[rank], message, (index, position)
                waiting += ((child, above | own) for child in node.children)

    @cached_property
    def _visits(self) -> dict[Place, list[Inputs]]:
        found: dict[Place, list[Inputs]] = {}
        for place, inputs in self._search.visits(Inputs(self._features)):
            found.setdefault(place, []).append(inputs)
        return found

    def _reaching(self, test: Place) -> tuple[RuledRecord, ...]:
        """A record that is put to this test."""
        for arriving in self._visits.get(test, ()):
            for place, inputs in self._search.leaves(arriving if arriving.examples() else None):
                if records := inputs.examples():
                    return self.with_rules([place], records)
        return ()

    def _telling_apart(self, column: str) -> tuple[RuledRecord, ...] | None:
        """Two records that differ only in this column, and get different answers."""
        varied = {f.name for f in self._model.features if column in (f.name, *f.columns)}
        for *places, inputs in self._search.pairs(Inputs(self._features, 2, varied)):
            answers = {(node.label, node.score) for node in map(self._node, places)}
            if len(answers) > 1 and (records := inputs.examples()):
                return self.with_rules(places, records)
        return None


def _thresholds(node: Node) -> list[tuple[str, float]]:
    if isinstance(node.test, Threshold):
        return [(node.test.feature, node.test.value)]
    conditions = node.test.conditions if isinstance(node.test, AllOf) else ()
    ranges = (each for each in conditions if isinstance(each, Numbers))
    return [(r.feature, x) for r in ranges for x in (r.above, r.at_most) if abs(x) < float("inf")]
