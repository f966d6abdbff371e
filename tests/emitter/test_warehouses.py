"""The dialects that no test can run. sqlglot parses them."""

import jinja2
import pytest
import sqlglot
from sqlglot import exp
from support.conformance import staircase
from support.every_task import TASKS, task_model
from support.features import feature_of
from support.hostile import HOSTILE, everywhere
from support.random_models import leaf, model_of, split
from support.runners import duckdb
from support.spellings import readings

import treegen
from treegen.model.tree import Threshold

GRAMMARS = {"bigquery": "bigquery", "snowflake": "snowflake", "sqlserver": "tsql"}
each_warehouse = pytest.mark.parametrize("dialect", GRAMMARS)


def parsed(model, dialect, **options):
    source = treegen.emit(model, "sql", dialect=dialect, **options)
    [statement] = filter(None, sqlglot.parse(source, GRAMMARS[dialect]))
    return statement


@each_warehouse
@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_one_select_with_each_rules_number(dialect, task):
    for seed in range(6):
        model, _ = task_model(seed, task, kinds=("number", "category"))
        answer = parsed(model, dialect, answer="rule").selects[-1]
        results = [each.args["true"] for each in answer.find_all(exp.If)]
        results += [each.args.get("default") for each in answer.find_all(exp.Case)]
        numbers = {int(each.name) for each in results if isinstance(each, exp.Literal)}
        assert numbers >= {rule.number for rule in model.rules.rules} or model.rule_count == 1


@each_warehouse
def test_every_reading_parses(dialect):
    for model, _ in readings():
        assert isinstance(parsed(model, dialect), exp.Select)


@each_warehouse
def test_hostile_text_stays_one_string(dialect):
    for text in filter(str.isprintable, HOSTILE):
        statement = parsed(everywhere(text, name="safe"), dialect, answer="label")
        assert isinstance(statement, exp.Select) and len(statement.selects) == 2


def test_sql_server_stays_within_its_ten_levels_of_case():
    features = [feature_of(f"x{n}", "number") for n in range(30)]
    node = leaf("last")
    for each in features:
        fork = split(Threshold("y", 5.0), leaf("a"), leaf("b"))
        node = split(Threshold(each.name, 9.0), node, fork)
    features.append(feature_of("y", "number"))

    def depth(part):
        below = max(map(depth, part.iter_expressions()), default=0)
        return below + isinstance(part, exp.Case)

    assert 1 < depth(parsed(model_of(features, node), "sqlserver")) <= 10


def test_the_bare_expression_runs_in_a_view_and_keeps_braces_from_dbt():
    model = staircase([feature_of("x", "number")], [Threshold("x", 1.0)])
    expression = treegen.emit(model, "sql", dialect="duckdb", expression=True)
    query = f"SELECT x, (\n{expression}\n) FROM records ORDER BY x"
    assert duckdb.score(query, {"x": "INTEGER"}, [(1,), (2,)]) == [(1, "c0"), (2, "last")]
    for text in ("{{ x }}", "{% raw %}", "{# a #}"):
        expression = treegen.emit(
            everywhere(text, "safe"), "sql", dialect="duckdb", expression=True
        )
        rendered = jinja2.Template(expression).render()
        columns = {"safe": "TEXT", "c": "TEXT"}
        found = duckdb.score(f"SELECT (\n{rendered}\n) FROM records", columns, [("plain", text)])
        assert found == [(text,)]
