"""Plain dataclasses to and from JSON values, led by their type annotations.

A field's name and default are thereby part of the format: a released one never changes.
"""

import os
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from treegen.prose import quoted

FORMAT_KEY = "treegen_model"
FORMAT = 1
LARGEST_WHOLE = 2**53

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_NAMES = {str: "a string", bool: "true or false", int: "a whole number", list: "a list"}


class Flaw(Exception):
    """What is wrong, and where in the file."""


def require(holds: object, flaw: str) -> None:
    if not holds:
        raise Flaw(flaw)


def encoded(value: Any, folder: Path) -> Any:
    """The JSON value, without the fields that have their defaults."""
    if is_dataclass(value):
        pairs = ((name, getattr(value, name), usual) for name, _, usual in _layout(value.__class__))
        return {name: encoded(item, folder) for name, item, usual in pairs if item != usual}
    if isinstance(value, Mapping):
        return {key: encoded(item, folder) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [encoded(item, folder) for item in value]
    if isinstance(value, Path):
        return _relative(value, folder).as_posix()
    return shortest(value) if isinstance(value, float) else value


def shortest(number: float) -> float:
    """`75` for both 75 and 75.0, so that equal models are saved alike."""
    return int(number) if number % 1 == 0 and abs(number) < LARGEST_WHOLE else float(number)


def _relative(path: Path, folder: Path) -> Path:
    """Links above the shared folder are resolved, and links below it are kept."""
    path = Path(os.path.abspath(path))
    for parent in path.parents:
        if folder.is_relative_to(real := os.path.realpath(parent)):
            return Path(os.path.relpath(real / path.relative_to(parent), folder))
    return path  # On another Windows drive.


def decoded(raw: Any, kind: Any, place: str, folder: Path = Path()) -> Any:
    """The value of that type which the JSON value stands for."""
    if kind in _NAMES:
        if type(raw) is not kind or (kind is str and _HALF_CHARACTER.search(raw)):
            raise Flaw(f"{place} must be {_NAMES[kind]}")
        return raw
    if kind is float:
        is_finite = type(raw) in (int, float) and abs(raw) <= sys.float_info.max
        require(is_finite, f"{place} must be a finite number")
        return float(raw)
    if kind is Path:
        require(_is_path(raw), f"{place} must be a path")
        return Path(os.path.normpath(folder / raw))
    origin, parts = get_origin(kind), get_args(kind)
    if origin is tuple:
        return tuple(decoded(item, parts[0], place, folder) for item in decoded(raw, list, place))
    if origin is Mapping:
        require(type(raw) is dict, f"{place} must be an object")
        return {decoded(key, str, place): decoded(raw[key], parts[1], place) for key in raw}
    if origin is Literal:
        require(raw in parts, f"{place} must be one of {', '.join(parts)}")
        return raw
    if origin is UnionType:
        # None is only ever a default, so it is never written.
        choices = [part for part in parts if part is not NoneType]
        return decoded(raw, choices[-1] if type(raw) is dict else choices[0], place, folder)
    return _decoded_dataclass(raw, kind, place, folder)


def _decoded_dataclass(raw: Any, kind: type, place: str, folder: Path) -> Any:
    require_keys(raw, [name for name, _, _ in _layout(kind)], place)
    return kind(
        **{
            name: decoded(raw.get(name), part, f'"{name}" of {place}', folder)
            for name, part, usual in _layout(kind)
            if name in raw or usual is MISSING
        }
    )


def require_keys(raw: Any, known: Collection[str], place: str) -> None:
    require(type(raw) is dict, f"{place} must be an object")
    for key in raw:
        if key not in known:
            raise Flaw(f"{place} has an unexpected {quoted(key)}, perhaps from a newer treegen")


def _is_path(raw: Any) -> bool:
    try:
        return type(raw) is str and raw != "" and b"\0" not in os.fsencode(raw)
    except UnicodeError:
        return False


@cache
def _layout(kind: Any) -> list[tuple[str, Any, Any]]:
    """Each field's name, type and default."""
    hints = get_type_hints(kind)
    return [
        (f.name, hints[f.name], f.default if f.default_factory is MISSING else f.default_factory())
        for f in fields(kind)
    ]
