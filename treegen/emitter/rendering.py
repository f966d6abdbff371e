"""Templates: ours, with the user's laid over them, all in jinja2's sandbox."""

import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from treegen.errors import EmitError, OptionError

_PACKAGE = Path(__file__).resolve().parents[1]
# In an editable install the templates lie beside the package, not in it.
BUILT_IN = next(p for p in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if p.is_dir())


def render(name: str, context: Mapping[str, object], folder: Path | None) -> str:
    """The context must be plain data: the sandbox would let a template call a Path's methods."""
    if folder is None:
        return _built_in_environment().get_template(name).render(context)
    environment = _environment(_user_loader(folder))
    try:
        return environment.get_template(name).render(context)
    except Exception as error:
        # A template is a program, and can fail in any way that Python can.
        raise EmitError(f"{_place(error, folder)}: {_cause(error)}") from error


@cache
def _built_in_environment() -> jinja2.Environment:
    return _environment()


def _environment(*first: jinja2.BaseLoader) -> jinja2.Environment:
    ours = jinja2.FileSystemLoader(BUILT_IN)
    return ImmutableSandboxedEnvironment(
        loader=jinja2.ChoiceLoader([*first, ours, jinja2.PrefixLoader({"builtin": ours})]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,  # a template is compiled to be run once
    )


def _user_loader(folder: Path) -> jinja2.BaseLoader:
    if not any((folder / ours.relative_to(BUILT_IN)).is_file() for ours in BUILT_IN.glob("*/*.j2")):
        raise OptionError(
            f"--templates {folder} is not a folder with a template that replaces one of "
            f"treegen's, such as python/module.j2. See docs/templates.md."
        )

    def load(name: str) -> tuple[str, str, None] | None:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise jinja2.TemplateError(f"{name} is outside the folder of templates")
        return (path.read_text("utf-8-sig"), str(path), None) if path.is_file() else None

    return jinja2.FunctionLoader(load)


def _place(error: Exception, folder: Path) -> str:
    """The innermost line of the user's templates. jinja2 puts those into the traceback."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename.endswith(".j2") and Path(frame.filename).is_relative_to(folder.resolve()):
            return f"{frame.filename}, line {frame.lineno}"
    return f"--templates {folder}"


def _cause(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template {error.name}."
    if isinstance(error, RecursionError):
        return 'a template uses itself. Name the one that it replaces as "builtin/...".'
    if isinstance(error, UnicodeDecodeError):
        return "a template is not UTF-8 text."
    message = error.message if isinstance(error, jinja2.TemplateError) else str(error)
    return f"{(message or type(error).__name__).rstrip('.')}."
