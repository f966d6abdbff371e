"""What a tenth more rows do to the emitted Python: python benchmarks/stability.py

A model learns from the first 70% of a public table, and is retrained on the first 77%. The rest
is held out.
"""

import difflib
import logging
import statistics

from harness import print_table, public_data, public_rows

import treegen

FEWEST_ROWS = 500


def rule_lines(model: treegen.Model) -> list[str]:
    source = treegen.emit(model, "python")
    return source[source.index("def decide") : source.index("def classify")].splitlines()


def percent_changed(old: treegen.Model, new: treegen.Model) -> float:
    matcher = difflib.SequenceMatcher(None, rule_lines(old), rule_lines(new), autojunk=False)
    return 100 * (1 - matcher.ratio())


def retrained(rows: list[dict[str, str]]) -> list[float]:
    old = treegen.learn(rows[: round(0.7 * len(rows))])
    cut = round(0.77 * len(rows))
    models = treegen.update(old, rows[:cut]), treegen.learn(rows[:cut])
    return [percent_changed(old, model) for model in models] + [
        100 * statistics.mean(model.predict(row) == row["class"] for row in rows[cut:])
        for model in models
    ]


if __name__ == "__main__":
    logging.getLogger("treegen").setLevel(logging.ERROR)
    tables = {path.stem: public_rows(path) for path in sorted(public_data().glob("tables/*.csv"))}
    results = {name: retrained(rows) for name, rows in tables.items() if len(rows) >= FEWEST_ROWS}
    results["mean"] = list(map(statistics.mean, zip(*results.values())))
    print_table(
        "Retraining",
        ("", "lines changed by update", "by a fresh build", "accuracy of update", "of fresh"),
        [(name, *(f"{figure:.1f}%" for figure in figures)) for name, figures in results.items()],
    )
