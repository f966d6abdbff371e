"""What an update loses where today's data is read otherwise than the model's was."""

from collections.abc import Iterator

from treegen.data.dataset import Dataset
from treegen.model.model import Model
from treegen.model.schema import Feature
from treegen.prose import quoted

_KEEPS = {"category": "--categorical", "text": "--text"}


def changed_readings(old: Model, cases: Dataset) -> Iterator[str]:
    today = cases.column_named
    for was in old.tested_features:
        name, now = quoted(was.name), today[was.name].feature if was.name in today else None
        if now is None and was.is_dated:
            yield f"The data no longer gives {name}, so the tests on it are dropped."
        elif now and _read_as(now) != _read_as(was):
            keep = (
                f" {_KEEPS[was.kind]} {name} keeps the old reading." if was.kind in _KEEPS else ""
            )
            yield (
                f"{name} was read as {_read_as(was)}, and is now read as {_read_as(now)}, "
                f"so the tests on it do not stand.{keep}"
            )


def _read_as(feature: Feature) -> str:
    if feature.scale == "order":
        return f"the order {', '.join(map(quoted, feature.values))}"
    return "bands" if feature.is_banded else f"a {feature.scale or feature.kind}"
