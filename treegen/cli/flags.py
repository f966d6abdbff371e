"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from treegen.model.recipe import ALGORITHMS, CRITERIA

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _columns(flag: str, help: str) -> Callable[[F], F]:
    return click.option(flag, metavar="COLUMN", multiple=True, callback=_or_none, help=help)


def _or_none(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> Any:
    """A flag that was not given leaves a recorded option as it is."""
    return values or None


def _class_weights(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> Any:
    if values in ((), ("balanced",)):
        return values[0] if values else None
    try:
        return {name: float(weight) for name, weight in (value.rsplit("=", 1) for value in values)}
    except ValueError:
        raise click.BadParameter('give "balanced", or CLASS=WEIGHT once for each class.') from None


reading = _together(
    click.option("--delimiter", metavar="CHAR", help="What separates cells. [default: detected]"),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--encoding", metavar="NAME", help="Of the files. [default: utf-8]"),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--missing",
        metavar="TEXT",
        multiple=True,
        callback=_or_none,
        help="A cell that stands for no value. Repeatable.",
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet of an xlsx file."),
    click.option("--format", metavar="NAME", help="csv, jsonl, arff... [default: by extension]"),
    click.option("--threads", type=int, metavar="N", help="The most to use. [default: one a core]"),
)

learning = _together(
    click.option("--label", metavar="COLUMN", help="What to predict. [default: the last column]"),
    click.option(
        "--algorithm", type=click.Choice(ALGORITHMS), help="The learner. [default: compact]"
    ),
    click.option("--max-leaves", type=int, metavar="N", help="The best tree within N rules."),
    click.option("--max-depth", type=int, metavar="N", help="At most N tests on a path."),
    click.option(
        "--class-weight",
        metavar="balanced|CLASS=WEIGHT",
        multiple=True,
        callback=_class_weights,
        help="Make some classes count for more. Repeatable.",
    ),
    click.option("--weight", metavar="COLUMN", help="How many cases each row counts as."),
    click.option(
        "--cascade/--no-cascade", default=None, help="One tree for each class, the rarest first."
    ),
    click.option("--criterion", type=click.Choice(CRITERIA), help="How a test is chosen."),
    click.option(
        "--confidence", type=float, metavar="CF", help="Lower prunes more. [default: 0.25]"
    ),
    click.option("--min-cases", type=float, metavar="N", help="The least that two branches hold."),
    click.option(
        "--prune/--no-prune", default=None, help="Cut back weak rules. [default: except in id3]"
    ),
    _columns("--numeric", "Read a column as numbers. Repeatable."),
    _columns("--categorical", "Read a column as categories. Repeatable."),
    _columns("--text", "Read a column as free text. Repeatable."),
    _columns("--ignore", "Leave a column out. Repeatable."),
    click.option(
        "--keep-case", is_flag=True, default=None, help="Keep values apart that differ in case."
    ),
    click.option("--stop-words", type=PATH, metavar="FILE", help="Words that are never tested."),
    click.option("--sample", type=int, metavar="N", help="Learn from a reproducible N rows."),
)

templates = click.option(
    "--templates", type=PATH, metavar="DIR", help="Your templates, laid over the built-in ones."
)

emitting = _together(
    click.option(
        "-o",
        "--output",
        "outputs",
        type=PATH,
        metavar="OUT",
        multiple=True,
        help="A file to write: .py .tcl .mjs .sql .h .svg .dot .md .html. Repeatable.",
    ),
    click.option("--force", is_flag=True, help="Overwrite files that treegen did not write."),
    click.option("--explain", is_flag=True, help="Add explain() and probabilities()."),
    click.option("--name", help="The namespace or prefix. [default: the file's name]"),
    click.option("--dialect", metavar="NAME", help="Of SQL: sqlite, postgres, duckdb or spark."),
    click.option("--table", metavar="NAME", help="The table that SQL selects from."),
    templates,
)

json = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
