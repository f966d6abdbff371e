"""Fit constants of `treegen/learner/tuning.py`: python benchmarks/tuning.py NAME... [KIND...]

A KIND is a folder of the public data: tables, rare, numbers or text. The default is the first three.
Each constant is tried a step lower and a step higher on two tables in three, and moves where that
gains. The remaining tables then show whether the result holds. Copy a value only if it does.
"""

import logging
import math
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from harness import print_table, public_data

import treegen
from treegen.learner import tuning

FOLDS, STEP = 5, 1.4
# Smaller gains, in points, are within the noise of the folds.
LEAST_GAIN = 0.1
# By folder: the options, the figure, and the points of it that a factor of e in leaves must gain.
KINDS = {
    "tables": ({}, "accuracy", 1.1),
    "rare": ({"positive": "yes"}, "average_precision", 3.5),
    "numbers": ({"numeric": "target"}, "r2", 1.6),
    "text": ({}, "accuracy", 1.1),
}
Values = dict[str, float]


def measured(values: Values, path: Path) -> tuple[float, float, float]:
    """The figure, the logarithm of the leaves, and the merit of both."""
    logging.getLogger("treegen").setLevel(logging.ERROR)
    vars(tuning).update(values)
    options, figure, price = KINDS[path.parent.name]
    found = treegen.evaluate(path, folds=FOLDS, threads=1, **options)
    points, size = 100 * found.figures[figure], math.log(found.leaves)
    return points, size, points - price * size


def means(values: Values, paths: list[Path]) -> list[float]:
    with ProcessPoolExecutor() as pool:
        return list(map(statistics.mean, zip(*pool.map(partial(measured, values), paths))))


def row(title: str, values: Values, figures: list[float]) -> tuple[str, ...]:
    points, size, merit = figures
    shown = ", ".join(f"{name} = {value:g}" for name, value in values.items())
    return title, shown, f"{points:.2f}", f"{math.exp(size):.1f}", f"{merit:.2f}"


def main(arguments: list[str]) -> None:
    kinds = [each for each in arguments if each in KINDS] or list(KINDS)[:3]
    start = {name: getattr(tuning, name) for name in arguments if name not in KINDS}
    folders = [sorted(public_data().glob(f"{kind}/*.csv")) for kind in kinds]
    left_out = [path for paths in folders for path in paths[2::3]]
    fitted = [path for paths in folders for path in paths if path not in left_out]
    best, figures = start, means(start, fitted)
    rows = [row("fitted on", best, figures)]
    for name, value in start.items():
        for factor in 1 / STEP, STEP:
            moved = round(value * factor) if isinstance(value, int) else value * factor
            found = means(values := best | {name: moved}, fitted)
            rows.append(row("fitted on", values, found))
            if found[-1] > figures[-1] + LEAST_GAIN:
                best, figures = values, found
    for values in [start] + [best] * (best != start):
        rows.append(row("left out", values, means(values, left_out)))
    print_table("Constants", ("tables", "values", "figure", "leaves", "merit"), rows)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
