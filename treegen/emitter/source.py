"""The emitter's front door: a model in, the text of one file out."""

from treegen.emitter.header import MARK
from treegen.emitter.ruleset import RuleSet
from treegen.emitter.targets import emitter_of
from treegen.model.model import Model
from treegen.model.recipe import EmitOptions

_DEFAULTS = EmitOptions()
# Room for a long licence above the header.
_TOP = 20_000


def emit_source(
    model: Model, target: str, options: EmitOptions = _DEFAULTS, model_file: str | None = None
) -> str:
    """`model_file` is the saved model's path from the output, for the header to name."""
    from treegen.emitter.job import Job  # `is_emitted` has no need of jinja2

    return emitter_of(target)(Job(RuleSet(model), options, model_file))


def is_emitted(text: str) -> bool:
    """Whether a file's text carries the mark of treegen's header."""
    return MARK in text[:_TOP]
