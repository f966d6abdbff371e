"""The public functions, which join the stages."""

from typing import Any

from treegen.model.model import Model
from treegen.model.recipe import CaseOptions, EmitOptions, LearnOptions, ReadOptions, Recipe


def learn(data: Any, label: str | None = None, algorithm: str = "compact", **options: Any) -> Model:
    from treegen.data.loading import load_dataset
    from treegen.learner.learn import learn

    options |= {"label": label, "algorithm": algorithm}
    reading, cases, learning = (
        kind(**{name: value for name, value in options.items() if name in kind.__annotations__})
        for kind in (ReadOptions, CaseOptions, LearnOptions)
    )
    recipe = Recipe(reading=reading, cases=cases, learning=learning)
    return learn(load_dataset(data, reading, cases), recipe).model


def emit(model: Model, target: str = "python", **options: Any) -> str:
    from treegen.emitter.source import emit_source

    return emit_source(model, target, EmitOptions(**options))
