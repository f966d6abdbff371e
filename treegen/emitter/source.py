"""The emitter's entry point: a model in, the text of its files out."""

import re
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath
from types import ModuleType

from treegen.emitter.header import MARK
from treegen.emitter.targets import target_named
from treegen.errors import EmitError
from treegen.model.model import Model
from treegen.model.recipe import EmitOptions
from treegen.prose import listed, quoted

_DEFAULTS = EmitOptions()
# Room for a long licence above the header.
_TOP = 20_000


def emit_files(
    model: Model, target: str, options: EmitOptions, file_name: str, model_file: str | None = None
) -> dict[str, str]:
    """The text of the named file, and after it that of any which belong beside it, by name.

    `model_file` is the saved model's path from those files, for the header to name.
    """
    declared = target_named(target)
    texts = [quoted(feature.name) for feature in model.rules.features if feature.kind == "text"]
    if texts and not declared.has_words:
        raise EmitError(
            f"These rules test the words of {listed(texts)}, and {declared.title} cannot split a "
            "text into words exactly as they were learned. Emit another language, "
            "or learn without that text by --ignore."
        )
    options = replace(
        options,
        explain=options.explain and "explain" in declared.options,
        strict=options.strict and "strict" in declared.options,
        inputs=options.inputs if "inputs" in declared.options else "text",
    )
    files: dict[str, str] = _module(target).emit(_job(model, options, file_name, model_file))
    return files


def warnings_for(model: Model, target: str, file_name: str) -> list[str]:
    """What a user who asks for this file should be told."""
    warnings = getattr(_module(target), "warnings", None)
    return list(warnings(_job(model, _DEFAULTS, file_name))) if warnings else []


def emit_source(
    model: Model, target: str, options: EmitOptions = _DEFAULTS, model_file: str | None = None
) -> str:
    """The text of the main file, as if it were called `rules`."""
    declared = target_named(target)
    name = declared.stem + declared.extension
    return emit_files(model, target, options, name, model_file)[name]


def is_emitted(text: str) -> bool:
    """Whether a file's text carries the mark of treegen's header."""
    return MARK in text[:_TOP]


def names_a_policy(text: str) -> bool:
    """Whether the header of an emitted file has that line."""
    return re.search(r"(?m)^\W{0,3}Policy: {4}\S", text[:_TOP]) is not None


def is_cases(text: str) -> bool:
    """The same for a file of test cases, which has no place for a header."""
    return re.match(r'\{"rule": \d+, .*"record": \{', text) is not None


def _module(target: str) -> ModuleType:
    return import_module(f"treegen.emitter.{target_named(target).module}")


def _job(model: Model, options: EmitOptions, name: str, model_file: str | None = None) -> object:
    from treegen.emitter.job import Job  # `is_emitted` has no need of jinja2

    return Job(model, options, PurePath(name), model_file)
