"""The tests that `--tests` writes must notice any one change to the rules."""

import ast
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from support.planted import loans
from support.risks import claims, prices

import treegen

BUILDS = {
    "classes": (lambda: claims(1500, risk=4), {"leaves": 8}),
    "scores": (lambda: claims(2500), {"positive": "yes"}),
    "numbers": (lambda: prices(400), {}),
    "list": (lambda: loans(600), {"algorithm": "list"}),
}
OPPOSITE = {ast.LtE: ast.Lt, ast.Lt: ast.LtE, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq}


def mutants(source):
    """The module with one threshold, comparison, value or answer changed."""
    module = ast.parse(source)
    entry = next(each for each in module.body if isinstance(each, ast.FunctionDef))
    for node in (node for statement in entry.body for node in ast.walk(statement)):
        if isinstance(node, ast.Compare) and type(node.ops[0]) in OPPOSITE:
            field, others = "ops", [[OPPOSITE[type(node.ops[0])]()]]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            field, others = "value", [node.value + "x"]
        elif isinstance(node, ast.Constant):
            field, others = "value", [math.nextafter(node.value, end) for end in (-1e9, 1e9)]
        else:
            continue
        was = getattr(node, field)
        for other in others:
            setattr(node, field, other)
            yield f"line {node.lineno}: {other}", ast.unparse(module)
        setattr(node, field, was)


def passes(source, cases):
    exec(source, module := {"__name__": "builtins"})  # noqa: S102

    def answers(record):
        if "predict" in module:
            return {"value": module["predict"](record)}
        if "score" in module:
            return dict(zip(("rule", "label", "score"), module["read_rule"](record)))
        return {"label": module["classify"](record)}

    return all(answers(case["record"]).items() <= case.items() for case in cases)


@pytest.mark.parametrize("name", BUILDS)
def test_every_mutant_fails_a_case(name, project):
    data, options = BUILDS[name]
    treegen.build(data(), "rules.py", tests=True, **options)
    source = Path("rules.py").read_text()
    cases = list(map(json.loads, Path("rules.cases.jsonl").read_text().splitlines()))
    changed = dict(mutants(source))
    assert passes(source, cases) and len(changed) > 8
    assert [change for change, mutant in changed.items() if passes(mutant, cases)] == []


def test_pytest_passes_the_rules_and_fails_a_mutant(project):
    def status():
        command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", "test_rules.py"]
        return subprocess.run(command, capture_output=True, check=False).returncode

    treegen.build(claims(2500), "rules.py", tests=True, positive="yes")
    assert status() == 0
    Path("rules.py").write_text(next(mutants(Path("rules.py").read_text()))[1])
    assert status() == 1
