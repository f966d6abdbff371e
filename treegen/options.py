"""Keyword options, as people pass them, sorted into a recipe."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, TypedDict

from treegen.errors import OptionError, suggestion
from treegen.model.recipe import ReadOptions, Recipe
from treegen.model.schema import Feature
from treegen.prose import listed, quoted

Names = str | Iterable[str]

READING = tuple(field.name for field in fields(ReadOptions))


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
    for name in sorted(options.keys() - known):
        raise OptionError(f"There is no option {quoted(name)}.{suggestion(name, known)}")
    given = {name: _plain(name, value) for name, value in options.items() if value is not None}
    parts = {name: getattr(recipe, name) for name in ("reading", "cases", "learning")}
    for name, part in parts.items():
        own = {field.name for field in fields(part)} & given.keys()
        parts[name] = replace(part, **{option: given[option] for option in own})
    return replace(recipe, **parts)


def refuse_all_but(options: Mapping[str, Any], wanted: Iterable[str], reason: str) -> None:
    """An option that would have no effect is a mistake, not something to pass over."""
    given = {name for name, value in options.items() if value is not None}
    if idle := sorted(given.difference(wanted)):
        flags = ["--" + ("no-" if options[n] is False else "") + n.replace("_", "-") for n in idle]
        raise OptionError(f"{reason}, so leave out {listed(flags)}.")


def thread_option(options: Mapping[str, Any]) -> int | None:
    threads = options.get("threads")
    return None if threads is None else whole_number("threads", threads)


def whole_number(name: str, value: Any) -> int:
    number = _number(name, value)
    if number % 1:
        raise OptionError(f"{name} must be a whole number, not {value!r}.")
    return int(number)


def _plain(name: str, value: Any) -> Any:
    """A value in the one form that a recipe holds and a model file can."""
    if name == "stop_words" and isinstance(value, str | os.PathLike):
        from treegen.data.text import read_stop_words

        return read_stop_words(value)
    if name in ("numeric", "categorical", "text", "ignore", "missing", "stop_words"):
        # Sorted, since the order of a set changes from one run to the next.
        return tuple(sorted(set(map(str, value if _is_many(value) else [value]))))
    if name == "class_weight" and not isinstance(value, str):
        return _class_weights(value)
    if name in ("confidence", "min_cases"):
        return _number(name, value)
    if name in ("max_depth", "max_leaves", "sample"):
        return whole_number(name, value)
    if name in ("prune", "cascade", "keep_case", "header"):
        if _is_many(value) or value not in (True, False):
            raise OptionError(f"{name} must be True or False, not {value!r}.")
        return bool(value)
    if _is_many(value):
        wanted = "the name of a column" if name in ("label", "weight") else "a string"
        raise OptionError(f"{name} must be {wanted}, not of type {type(value).__name__}.")
    return str(value)


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _class_weights(weights: Any) -> dict[str, float]:
    if not hasattr(weights, "items"):
        raise OptionError(
            f'class_weight must be "balanced", or map classes to weights, not {weights!r}.'
        )
    # `True` and `1.0` name the classes that they would be in the data.
    spelled = Feature("", "category").category
    return dict(sorted((spelled(k), _number("class_weight", v)) for k, v in weights.items()))


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be a number, not {value!r}.") from None
