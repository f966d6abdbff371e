"""`treegen predict`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from treegen.api import models
from treegen.cli import flags
from treegen.cli.terminal import rows_out


@click.command(cls=flags.Command, short_help="Give each record of DATA its label, score or number.")
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=flags.PATH,
    metavar="OUT",
    help="A file to write: .csv .jsonl .parquet .xlsx. [default: print CSV]",
)
@click.option("--force", is_flag=True, help="Overwrite a file that is no earlier predictions.")
@click.option("--explain", is_flag=True, help="Add each record's rule, evidence and class shares.")
@flags.reading
def predict(model_path: Path, data: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Write the records of DATA, each with the answer and any score that MODEL gives it.

    \b
    Examples:
      treegen predict rules.tree.json new.csv > labelled.csv
      treegen predict rules.tree.json new.parquet --explain -o labelled.xlsx
    """
    model = models.load(model_path)
    with nullcontext(output) if output else rows_out() as destination:
        models.write_predictions(model, data, destination, **options)
