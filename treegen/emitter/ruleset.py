"""A model's rules, tidied: what every target starts from."""

from functools import cached_property

from treegen.emitter.rules import Body, Chain, Rule, bodies_in, lower, rules_in
from treegen.emitter.syntax import Form, form_of
from treegen.emitter.tidy import tidy
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.model.schema import Feature
from treegen.model.tree import Tally, combined


class RuleSet:
    """The rule form of a whole model.

    stages    the tidied trees that can give a label, asked in order; usually one
    rules     those that give a label, in reading order
    tests     the conditions that are tested on each feature, by its name
    features  the features that are tested, in the model's order
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.stages = _stages(model)
        self.rules: list[Rule] = []
        self.tests: dict[str, list[Condition]] = {}
        for stage in self.stages:
            for body in bodies_in(stage):
                if isinstance(body, Chain):
                    for condition, _ in body.branches[:-1]:
                        self.tests.setdefault(condition.feature, []).append(condition)
                elif body.label is not None:
                    self.rules.append(body)
        self.features: list[Feature] = [f for f in model.features if f.name in self.tests]

    @cached_property
    def numbers(self) -> dict[Rule, int]:
        """Rules are numbered from 1, alike in every target."""
        return {rule: number for number, rule in enumerate(self.rules, 1)}

    @cached_property
    def forms(self) -> set[Form]:
        return {form_of(test) for tests in self.tests.values() for test in tests}

    def quoted(self, rule: Rule) -> Tally:
        """The evidence that is written beside a rule."""
        tallies = [self.model.trees[index][position].quoted for index, position in rule.leaves]
        return combined(tallies) if len(tallies) > 1 else tallies[0]


def _stages(model: Model) -> list[Body]:
    stages = []
    for index in range(len(model.trees)):
        stage = tidy(lower(model, index))
        if isinstance(stage, Chain) or stage.label is not None:
            stages.append(stage)
        if index == len(model.trees) - 1 or all(r.label is not None for r in rules_in(stage)):
            break
    return stages
