"""The registry of targets. Each is a module here with `emit(job) -> str`."""

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING

from treegen.errors import OptionError, suggestion
from treegen.prose import quoted, visible

if TYPE_CHECKING:
    from treegen.emitter.job import Job

# Each target's name, which is also that of its module, and its files' extension.
TARGETS = {
    "python": ".py",
    "tcl": ".tcl",
    "javascript": ".mjs",
    "sql": ".sql",
    "c": ".h",
    "svg": ".svg",
    "dot": ".dot",
    "markdown": ".md",
    "html": ".html",
}


def target_for(path: str | PathLike[str]) -> str:
    """The target that an output's extension asks for."""
    for target, extension in TARGETS.items():
        if PurePath(path).suffix.lower() == extension:
            return target
    known = ", ".join(f"{extension} ({target})" for target, extension in TARGETS.items())
    raise OptionError(
        f"{visible(str(path))}: the extension does not say what to write. Use one of {known}."
    )


def emitter_of(target: str) -> Callable[["Job"], str]:
    if target not in TARGETS:
        raise OptionError(
            f"There is no target {quoted(target)}. The targets are {', '.join(TARGETS)}."
            + suggestion(target, TARGETS)
        )
    emit: Callable[[Job], str] = import_module(f"{__name__}.{target}").emit
    return emit
