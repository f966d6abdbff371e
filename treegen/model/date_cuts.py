"""Cuts on a raw date, which every record to come falls on one side of."""

from collections.abc import Iterator

from treegen.model.conditions import Numbers
from treegen.model.model import Model
from treegen.model.wording import spelled_bounds
from treegen.prose import listed, quoted


def drift_notes(model: Model) -> Iterator[str]:
    for feature in (f for f in model.tested_features if f.scale == "date"):
        tests = [t for t in model.rules.tests.get(feature.name, ()) if isinstance(t, Numbers)]
        if cuts := sorted({day for test in tests for _, day in spelled_bounds(test, feature)}):
            yield (
                f"The rules cut {quoted(feature.name)} at {listed(cuts, 4)}, and every later date "
                "falls on one side. Unless something changed then, that only marks drift: "
                f"--ignore {quoted(feature.name + ' date')} leaves it out and keeps the other readings."
            )
