"""Run the Python that was just emitted, and compare it with the reference predictor."""

from collections.abc import Callable, Iterable, Sequence
from types import ModuleType

from treegen.emitter.probes import EDGES, is_refused, probes
from treegen.emitter.source import emit_source
from treegen.errors import EmitError
from treegen.model.expressions import Record
from treegen.model.model import Model
from treegen.model.recipe import EmitOptions
from treegen.prose import listed, quoted, visible

# Each of these probes goes to the predictor; a later one, only if it misses its leaf's answer.
_PREDICTED_PROBES = 500
# The nodes past which a probe at every edge would take seconds.
_LARGE = 3_000

Classify = Callable[[Record], object]
_DEFAULTS = EmitOptions()


def verify(
    model: Model, texts: Iterable[tuple[str, EmitOptions]], examples: Sequence[Record] = ()
) -> None:
    """Runs these Python modules or, with none, the default one."""
    for source, options in list(texts) or [(emit_source(model, "python"), _DEFAULTS)]:
        verify_python(source, model, examples, options)


def verify_python(
    source: str, model: Model, examples: Sequence[Record], options: EmitOptions = _DEFAULTS
) -> None:
    """Raises EmitError unless the source gives the model's label for every example and probe."""
    classify = _loaded(source, model)
    # The examples of a file are text, which typed code may refuse.
    for record in () if options.inputs == "typed" else examples:
        _compare(classify, model, record)
    is_large = sum(map(len, model.trees)) > _LARGE
    for number, (record, rule) in enumerate(probes(model, 1 if is_large else EDGES)):
        due = rule and _as_returned(model, rule.label, rule.score)
        is_due = number < _PREDICTED_PROBES or _outcome(classify, record) != due
        if is_due and not is_refused(model, record, options):
            _compare(classify, model, record)


def _loaded(source: str, model: Model) -> Classify:
    # A dataclass in a user's template looks its module up, so the name is that of a loaded one.
    module = ModuleType(__name__)
    try:
        exec(compile(source, "<emitted Python>", "exec"), vars(module))  # noqa: S102
        classify: Classify = getattr(module, model.task.entry)
        score = module.score if model.has_scores else None
    except Exception as error:
        raise _failure(f"does not load: {_described(error)}") from error
    return (lambda record: (classify(record), score(record))) if score else classify


def _as_returned(model: Model, label: str | None, score: float | None) -> object:
    answer = model.task.answer(label or "")
    return (answer, score) if model.has_scores else answer


def _outcome(classify: Classify, record: Record) -> object:
    try:
        return classify(record)
    except Exception as error:  # noqa: BLE001 - whatever it raises is a difference
        return error


def _compare(classify: Classify, model: Model, record: Record) -> None:
    leaf = model.leaf_for(record)
    found, expected = _outcome(classify, record), _as_returned(model, leaf.label, leaf.score)
    if found != expected:
        names = dict.fromkeys(n for f in model.tested_features for n in f.columns if n in record)
        cells = listed([f"{quoted(name)}: {record[name]!r:.60}" for name in names], 20)
        raise _failure(
            f"gives {_described(found)} where the model gives {_described(expected)}, for {{{cells}}}"
        )


def _described(outcome: object) -> str:
    if isinstance(outcome, Exception):
        return visible(f"{type(outcome).__name__} ({outcome})")
    return quoted(str(outcome))


def _failure(what: str) -> EmitError:
    return EmitError(
        f"The emitted Python {what}. Nothing was written. "
        "Unless your own --templates cause this, it is a fault in treegen: please report it."
    )
