"""Keyword options, as people pass them, sorted into a recipe."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypedDict

from treegen.errors import OptionError, suggestion
from treegen.model.recipe import Recipe

Names = str | Iterable[str]


class Options(TypedDict, total=False):
    """The options of `learn`. Each is the flag of `treegen build` with the same name."""

    criterion: str | None
    confidence: float | None
    min_cases: float | None
    prune: bool | None
    max_depth: int | None
    max_leaves: int | None
    class_weight: str | Mapping[Any, float] | None
    cascade: bool
    weight: str | None
    numeric: Names
    categorical: Names
    text: Names
    ignore: Names
    keep_case: bool
    stop_words: str | os.PathLike[str] | Iterable[str] | None
    sample: int | None
    delimiter: str | None
    header: bool
    encoding: str
    decimal: str | None
    missing: Names
    sheet: str | None
    format: str | None
    threads: int | None


def recipe_with(recipe: Recipe, options: Mapping[str, Any]) -> Recipe:
    """The recipe with these options in place of its own. None leaves one as it is."""
    known = ["label", "algorithm", *Options.__annotations__]
    for name in options.keys() - known:
        raise OptionError(f'There is no option "{name}".{suggestion(name, known)}')
    given = {name: _plain(name, value) for name, value in options.items() if value is not None}
    parts = {name: getattr(recipe, name) for name in ("reading", "cases", "learning")}
    for name, part in parts.items():
        own = {field.name for field in fields(part)} & given.keys()
        parts[name] = replace(part, **{option: given[option] for option in own})
    return replace(recipe, **parts)


def _plain(name: str, value: Any) -> Any:
    """A value in the one form that a recipe holds and a model file can."""
    if name == "stop_words":
        from treegen.data.text import read_stop_words

        is_file = isinstance(value, str | os.PathLike)
        return tuple(sorted(set(read_stop_words(Path(value)) if is_file else value)))
    if name in ("numeric", "categorical", "text", "ignore", "missing"):
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    if name == "class_weight" and not isinstance(value, str):
        return dict(sorted((str(label), _number(name, weight)) for label, weight in value.items()))
    if name in ("confidence", "min_cases"):
        return _number(name, value)
    if name in ("max_depth", "max_leaves", "sample"):
        if _number(name, value) % 1:
            raise OptionError(f"{name} must be a whole number, not {value!r}.")
        return int(value)
    if name in ("prune", "cascade", "keep_case", "header"):
        return bool(value)
    return str(value)


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be a number, not {value!r}.") from None
