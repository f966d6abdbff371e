"""SQL: a SELECT that adds the rules' answers as its last columns, or their bare CASE."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from treegen.emitter.codegen.names import Names, slug
from treegen.emitter.job import Files, Job
from treegen.emitter.sql.case import ANSWERS, Answer, Whens
from treegen.emitter.sql.conditions import Conditions, Term
from treegen.emitter.sql.dialect import Dialect
from treegen.emitter.sql.dialects import dialect_named
from treegen.emitter.sql.lines import Lines
from treegen.emitter.sql.literals import JINJA_TAG, comment
from treegen.emitter.sql.reading import reading
from treegen.emitter.sql.words import is_address
from treegen.errors import EmitError, OptionError
from treegen.model.conditions import Simple, Word
from treegen.model.model import Model
from treegen.model.rules.nesting import nested
from treegen.model.tasks import Ranking, Regression
from treegen.prose import quoted

_TABLE_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+'
# SQLite renames a subquery's column called true or false. In Spark the others would hide a table.
_RESERVED = ("true", "false", "t", "d")
# The levels of CASE that a reading may take, where it stands inside the rules.
_READING_LEVELS = 5
# Stands for a line break in a name until the templates have indented their lines.
_HELD_BREAK = "\x1f"


def emit(job: Job) -> Files:
    origin = job.model.recipe.database
    name = job.options.dialect or (origin.engine if origin else "sqlite")
    dialect = replace(dialect_named(name), line_break=_HELD_BREAK)
    return {name: sql.replace(_HELD_BREAK, "\n") for name, sql in _files(job, dialect).items()}


def _files(job: Job, dialect: Dialect) -> Files:
    is_bare = job.options.expression
    _require_distinct_columns(job, dialect)
    answers = [Answer(kind, job.model, dialect) for kind in _answer_kinds(job)]
    # Several columns follow from the rule's number, so that the rules appear once.
    answer = answers[0] if len(answers) == 1 else Answer("rule", job.model, dialect)
    inputs = _Inputs(job, dialect)
    conditions = Conditions(dialect, job.model.feature_named, inputs.value_of)
    whens = Whens(job.model, conditions, answer, is_glossed=is_bare)
    outermost = nested(job.rules, dialect.levels - _READING_LEVELS * is_bare)
    rules = list(map(whens.lines, outermost))
    if not outermost[0].conditions:
        rules[0][-1] = rules[0][-1].removeprefix("ELSE ")
    names = {kind: dialect.identifier(name) for kind, name in _output_names(job.model).items()}
    is_number = answer.kind == "label" and isinstance(job.model.task, Regression)
    number = "r.number" if dialect.join else "r.value"
    return job.file(
        "sql/expression.j2" if is_bare else "sql/module.j2",
        header=list(map(comment, job.header)),
        dialect=dialect.title,
        gives="number" if is_number else answer.kind,
        rules=rules,
        has_tests=bool(outermost[0].conditions),
        cast=answer.cast,
        table=".".join(map(dialect.identifier, _table_parts(job))),
        output=names[answers[-1].kind],
        lookups=[(names[each.kind], each.lookup(number)) for each in answers if len(answers) > 1],
        join=dialect.join,
        lateral=dialect.fence if dialect.join else None,
        **inputs.context(),
    )


class _Inputs:
    """What the rules test: columns of `f`, or in a bare expression the readings themselves."""

    def __init__(self, job: Job, dialect: Dialect) -> None:
        self._job, self._dialect = job, dialect
        self._features = job.model.feature_named
        # A text's addresses are read apart from its words.
        self._tests: dict[tuple[str, bool], list[Simple]] = defaultdict(list)
        self._aliases: dict[tuple[str, bool], str] = {}
        self._shared: dict[tuple[str, ...], str] = {}
        self._names, self._shared_names = Names(_RESERVED), Names(_RESERVED)

    def value_of(self, test: Simple) -> Term:
        options, feature = self._job.options, self._features[test.feature]
        if options.expression:
            _require_no_tags(*feature.columns)
            lines = reading(feature, [test], self._dialect, options.strict, is_bare=True)
            return [line.strip() for line in lines]
        key = test.feature, isinstance(test, Word) and is_address(test.word)
        self._tests[key].append(test)
        if key not in self._aliases:
            name = self._names.claim(test.feature + " addresses" * key[1])
            self._aliases[key] = self._dialect.identifier(name)
        return [f"f.{self._aliases[key]}"]

    def context(self) -> dict[str, Any]:
        """Once all the rules are written."""
        places = {name: place for place, name in enumerate(self._features)}
        inputs = []
        for key in sorted(self._tests, key=lambda key: (places[key[0]], key[1])):
            feature, strict = self._features[key[0]], self._job.options.strict
            lines = reading(feature, self._tests[key], self._dialect, strict, share=self._share)
            inputs.append((self._aliases[key], lines))
        return {
            "inputs": inputs,
            "dates": [(alias, list(lines)) for lines, alias in self._shared.items()],
            "has_words": any(self._features[name].kind == "text" for name, _ in self._tests),
        }

    def _share(self, name: str, lines: Lines) -> Lines:
        if (key := tuple(lines)) not in self._shared:
            self._shared[key] = self._dialect.identifier(self._shared_names.claim(name))
        return [f"d.{self._shared[key]}"]


def _answer_kinds(job: Job) -> list[str]:
    has_scores, options = isinstance(job.model.task, Ranking), job.options
    default = ANSWERS if has_scores and not options.expression else ["label"]
    kinds = list(dict.fromkeys(options.answer or default))
    for kind in kinds:
        if kind not in ANSWERS:
            raise OptionError(f"--answer takes rule, score or label, not {quoted(kind)}.")
        if kind == "score" and not has_scores:
            raise OptionError("--answer score needs rules with scores. Learn them by --positive.")
    if options.expression and len(kinds) > 1:
        raise OptionError("--expression gives one --answer. Emit a file for each.")
    if options.expression and options.table:
        raise OptionError("--expression names no table, so it takes no --table.")
    return kinds


def _require_no_tags(*names: str) -> None:
    for name in (name for name in names if re.search(JINJA_TAG, name)):
        raise EmitError(
            f"dbt would take the braces in the name {quoted(name)} for a tag, and a name has no "
            "escapes. Rename it, or leave --expression out."
        )


def _require_distinct_columns(job: Job, dialect: Dialect) -> None:
    tested = {dialect.identity(name): name for f in job.rules.features for name in f.columns}
    for name in [*(name for f in job.model.features for name in f.columns), job.model.label]:
        if (twin := tested.get(dialect.identity(name), name)) != name:
            raise EmitError(
                f"{dialect.title} cannot tell the column {quoted(name)} from {quoted(twin)}, "
                "which the rules test. Rename one of them, or leave one out with --ignore."
            )


def _output_names(model: Model) -> dict[str, str]:
    """The table may well hold the true label, so no new column takes the name of another."""
    names = Names(())
    for column in model.feature_named:
        names.claim(column)
    label = names.claim(slug(f"predicted {model.label}", ""))
    return {kind: names.claim(f"{label}_{kind}") for kind in ("rule", "score")} | {"label": label}


def _table_parts(job: Job) -> list[str]:
    table, sources = job.options.table, job.model.recipe.sources
    origin = job.model.recipe.database
    if table is None and origin and re.fullmatch(r"\w+(\.\w+)*", origin.query):
        table = origin.query
    if table is None:
        stem = sources[0].name.partition(".")[0] if len(sources) == 1 else ""
        return [slug(stem, "records").lower()]
    parts: list[str] = re.findall(_TABLE_PART, table)
    if not parts or ".".join(parts) != table:
        raise OptionError(
            f'--table takes a name such as loans, bank.loans or "v1.2".loans, not {quoted(table)}.'
        )
    return [p[1:-1].replace(p[0] * 2, p[0]) if p[0] in '"`' else p for p in parts]
