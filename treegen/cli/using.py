"""`show`, `predict` and `evaluate`."""

from pathlib import Path
from typing import Any

import click

from treegen import api
from treegen.cli import flags, reports
from treegen.cli.terminal import rows_out, say, say_json
from treegen.model.recipe import Recipe
from treegen.options import recipe_with
from treegen.prose import visible
from treegen.threads import thread_limit


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@flags.json
def show(model_path: Path, as_json: bool) -> None:
    """Print the tree of a saved MODEL, with today's counts.

    \b
    Example:
      treegen show rules.tree.json
    """
    from treegen.model.storage import to_json

    model = api.load(model_path)
    say(to_json(model, model_path.parent) if as_json else reports.tree_text(model))


@click.command(short_help="Print the records of DATA as CSV, each with its label.")
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@click.argument("data", nargs=-1, required=True)
@click.option("--explain", is_flag=True, help="Add each record's rule, evidence and class shares.")
@flags.reading
def predict(model_path: Path, data: tuple[str, ...], explain: bool, **options: Any) -> None:
    """Print the records of DATA as CSV, each with the label that MODEL gives it.

    \b
    Example:
      treegen predict rules.tree.json new.csv > labelled.csv
    """
    model, reading = api.load(model_path), recipe_with(Recipe(), options).reading
    with thread_limit(options["threads"]), rows_out() as stream:
        api.write_predictions(model, data, reading, explain, stream)


@click.command(short_help="Measure accuracy by cross-validation, or that of a saved model.")
@click.argument("data", nargs=-1, required=True)
@click.option("--model", type=flags.PATH, metavar="MODEL", help="Score this model on DATA.")
@click.option("--folds", type=int, metavar="N", help="Parts of the data. [default: 10]")
@click.option("--sizes", is_flag=True, help="Also show accuracy against the number of rules.")
@flags.learning
@flags.reading
@flags.json
def evaluate(data: tuple[str, ...], model: Path | None, as_json: bool, **options: Any) -> None:
    """Measure accuracy by stratified cross-validation on DATA, or that of a saved model.

    \b
    Examples:
      treegen evaluate loans.csv --label outcome --sizes
      treegen evaluate held-out.csv --model rules.tree.json
    """
    if models := [path for path in data if path.endswith(".tree.json")]:
        raise click.UsageError(f"To score a saved model, write --model {visible(models[0])}.")
    evaluation = api.evaluate(data, model=api.load(model) if model else None, **options)
    if as_json:
        say_json(evaluation.as_json())
    else:
        say(reports.evaluation_text(evaluation))
