"""Changing what a recipe records: by flags that replace an option, or one value at a time."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from treegen.emitter.targets import target_for
from treegen.errors import OptionError, suggestion
from treegen.model.recipe import EmitOptions, Output, Recipe, flag
from treegen.options import PARTS, Keywords, declared, recipe_with
from treegen.progress import warn
from treegen.project.paths import Project, from_here, real, shown
from treegen.prose import listed, quoted, visible

Amendments = str | Iterable[str]
_PART_OF = {name: part for part in PARTS for name in declared(getattr(Recipe(), part))}
_FILES = ("data", "output")
_LISTS = ("names", "words", "weights")


def amended(
    recipe: Recipe, options: Keywords, add: Amendments = (), drop: Amendments = ()
) -> Recipe:
    """The recipe without each `NAME[=VALUE]` of `drop`, with the options, and with those of `add`."""
    for name, value in _parsed(drop, "--drop"):
        recipe = (_without_file if name in _FILES else _without)(recipe, name, value)
    before, recipe = recipe, recipe_with(recipe, options)
    for name, value in _parsed(add, "--add"):
        if value is None:
            raise OptionError(f"--add takes NAME=VALUE, such as ignore=branch, not {quoted(name)}.")
        recipe = (_with_file if name in _FILES else _with)(recipe, name, value)
    for name in _PART_OF:
        kept = _members(recipe, name)
        if lost := [quoted(each) for each in _members(before, name) if each not in kept]:
            warn(
                f"{flag(name)} replaces the recorded list, which drops {listed(lost)} from "
                f"{flag(name)}. To keep a list and add to it, pass --add {flag(name)[2:]}=VALUE."
            )
    return recipe


def with_files_read_again(
    recipe: Recipe, options: Keywords, drop: Amendments = (), project: Project | None = None
) -> Recipe:
    """The recipe with what its options' files say today. Only those in any `project` are opened."""
    dropped = {name for name, value in _parsed(drop, "--drop") if value is None}
    for name, path in recipe.option_files:
        if options.get(name) is not None or name in dropped:
            continue
        if reason := (project and project.refusal(path)) or ("" if path.exists() else "is absent"):
            warn(f"{shown(path)} {reason}, so the model's own copy of {flag(name)} stands.")
        else:
            recipe = recipe_with(recipe, {name: path})
    return recipe


def _parsed(amendments: Amendments, by: str) -> Iterable[tuple[str, str | None]]:
    for text in [amendments] if isinstance(amendments, str) else amendments:
        spelled, has_value, value = str(text).partition("=")
        if (name := spelled.lstrip("-").replace("-", "_")) not in (*_PART_OF, *_FILES):
            known = [*(flag(each)[2:] for each in _PART_OF), *_FILES]
            raise OptionError(
                f"{by} knows no option {quoted(spelled)}.{suggestion(spelled, known)}"
            )
        yield name, value if has_value else None


def _recorded(recipe: Recipe, name: str) -> Any:
    return getattr(getattr(recipe, _PART_OF[name]), name)


def _type(name: str) -> str:
    return declared(getattr(Recipe(), _PART_OF[name]))[name].type


def _members(recipe: Recipe, name: str) -> list[str]:
    value = _recorded(recipe, name)
    return list(value) if _type(name) in _LISTS and isinstance(value, tuple | Mapping) else []


def _with(recipe: Recipe, name: str, value: str) -> Recipe:
    if _type(name) not in _LISTS:
        raise OptionError(f"{flag(name)} is no list, so pass it as a flag, not through --add.")
    if _type(name) != "weights":
        return recipe_with(recipe, {name: [*_members(recipe, name), value]})
    label, has_weight, weight = value.rpartition("=")
    if not has_weight or isinstance(recorded := _recorded(recipe, name) or {}, str):
        raise OptionError(
            f'--add gives {flag(name)} one more CLASS=WEIGHT, and none to "balanced".'
        )
    return recipe_with(recipe, {name: {**recorded, label: weight}})


def _without(recipe: Recipe, name: str, value: str | None) -> Recipe:
    recorded, rest = _recorded(recipe, name), _recorded(Recipe(), name)
    if name == "label":
        raise OptionError("A model needs its label. Pass --label to name another.")
    if recorded == rest:
        raise OptionError(f"The model records no {flag(name)}, so there is none to drop.")
    if value is not None:
        if not (members := _members(recipe, name)):
            raise OptionError(f"{flag(name)} is no list. Pass --drop {flag(name)[2:]}.")
        _require_among(value, members, flag(name))
        kept = tuple(each for each in members if each != value)
        rest = ({k: recorded[k] for k in kept} if isinstance(recorded, Mapping) else kept) or rest
    part, files = _PART_OF[name], tuple(each for each in recipe.option_files if each[0] != name)
    return replace(
        recipe, option_files=files, **{part: replace(getattr(recipe, part), **{name: rest})}
    )


def _with_file(recipe: Recipe, name: str, value: str) -> Recipe:
    path = real(Path(value).parent) / Path(value).name
    if real(path) in map(real, _files(recipe, name)):
        raise OptionError(f"The model already records the {name} {shown(path)}.")
    if name == "data":
        return replace(recipe, sources=(*recipe.sources, path))
    return replace(
        recipe, outputs=(*recipe.outputs, Output(path, target_for(path), EmitOptions(), ""))
    )


def _without_file(recipe: Recipe, name: str, value: str | None) -> Recipe:
    if value is None:
        raise OptionError(f"Name the file: --drop {name}=FILE.")
    files = _files(recipe, name)
    if not (gone := [path for path in files if real(path) == real(Path(value))]):
        _require_among(value, list(map(from_here, files)), name)
    if name == "data":
        return replace(recipe, sources=tuple(path for path in files if path not in gone))
    warn(
        f"{visible(shlex.quote(value))} is no longer an output, so update and check pass over it. Delete it."
    )
    return replace(recipe, outputs=tuple(each for each in recipe.outputs if each.path not in gone))


def _files(recipe: Recipe, name: str) -> tuple[Path, ...]:
    return recipe.sources if name == "data" else tuple(output.path for output in recipe.outputs)


def _require_among(value: str, recorded: list[str], what: str) -> None:
    if value not in recorded:
        advice = (
            suggestion(value, recorded)
            or f" It has {listed(list(map(quoted, recorded))) or 'none'}."
        )
        raise OptionError(f"The model records no {what} {quoted(value)}.{advice}")
