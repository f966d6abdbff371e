"""JSON to a model. The file may be a stranger's, so nothing in it is taken on trust."""

import json
import os
import re
from pathlib import Path
from typing import Any

from treegen import limits
from treegen.errors import ModelError
from treegen.model.model import Model
from treegen.model.recipe import Recipe
from treegen.model.storage.format import (
    FORMAT_KEY,
    NEWEST_FORMAT,
    FormatError,
    require,
    require_distinct,
)
from treegen.prose import visible

_BOM = "\ufeff"
_OPENING = re.compile(rf'{_BOM}?\s*\{{\s*"{FORMAT_KEY}"\s*:')
_CONFLICT = re.compile("^<{7} ", re.MULTILINE)
_NOT_A_MODEL = "is not a treegen model. Name the .tree.json file that treegen build wrote."
_RESTORE = "Restore it from version control, or build it again."


def is_model(text: str) -> bool:
    """Whether the text starts as the model files that treegen writes do."""
    return _OPENING.match(text) is not None


def load(path: str | os.PathLike[str]) -> Model:
    """The model saved at the path."""
    return from_json(_text(path), Path(path).parent, os.fspath(path))


def load_recipe(path: Path) -> Recipe:
    """The recipe of the model saved at the path, without the time that its trees take."""
    return from_json(_text(path), path.parent, str(path), with_trees=False).recipe


def _text(path: str | os.PathLike[str]) -> str:
    name = os.fspath(path)
    try:
        with open(path, "rb") as file:
            content = file.read(limits.MODEL_BYTES + 1)
        if len(content) > limits.MODEL_BYTES:
            limit = f"{limits.MODEL_BYTES // 2**20} MB"
            raise ModelError(f"{visible(name)} is over {limit}, the limit for a model file.")
        return content.decode()
    except OSError as error:
        raise ModelError(f"Cannot open the model {visible(name)}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ModelError(f"{visible(name)} is not UTF-8 text, so it {_NOT_A_MODEL}") from None


def from_json(text: str, folder: Path, name: str, with_trees: bool = True) -> Model:
    """The model in a file's text. Paths start from the folder; errors give the name."""
    from treegen.model.storage.decoding import decoded_model  # loads msgspec

    name = visible(name)
    try:
        raw = _parsed(text, name)
        if type(raw) is not dict or FORMAT_KEY not in raw:
            raise ModelError(f"{name} {_NOT_A_MODEL}")
        version = raw.pop(FORMAT_KEY)
        require(type(version) is int and version > 0, "its format must be a whole number above 0")
        if version > NEWEST_FORMAT:
            raise ModelError(
                f"{name} is in model format {version}, and this treegen reads format "
                f"{NEWEST_FORMAT}. Upgrade treegen."
            )
        return decoded_model(raw, Path(os.path.realpath(folder)), with_trees, version)
    except FormatError as error:
        raise ModelError(f"{name} cannot be opened: {error}. {_RESTORE}") from None


def _parsed(text: str, name: str) -> Any:
    """Not by msgspec, which lets the last of a repeated key win."""
    try:
        return json.loads(text.removeprefix(_BOM), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        if FORMAT_KEY not in text:
            raise ModelError(f"{name} {_NOT_A_MODEL}") from None
        if conflict := _CONFLICT.search(text):
            line = text.count("\n", 0, conflict.start()) + 1
            raise ModelError(
                f"{name} has a merge conflict at line {line}. "
                "Take either side's file whole, then run treegen update."
            ) from None
        if isinstance(error, json.JSONDecodeError):
            raise FormatError(
                f"its JSON breaks at line {error.lineno}, column {error.colno}"
            ) from None
        raise FormatError("its JSON is nested too deeply, or has too long a number") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        require_distinct([key for key, _ in pairs], "an object")
    return members
