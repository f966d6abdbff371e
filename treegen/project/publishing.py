"""Writing a model together with its outputs, over nothing but treegen's own files."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from treegen.emitter.source import is_cases, is_emitted, names_a_policy, warnings_for
from treegen.emitter.targets import TARGETS, target_for
from treegen.emitter.verify import verify
from treegen.errors import ModelError, OptionError, OutputError
from treegen.model.expressions import Record
from treegen.model.model import LABELS, Model
from treegen.model.recipe import EmitOptions, Output
from treegen.model.storage import is_model, load, load_recipe, to_json
from treegen.progress import warn
from treegen.project.files import require_writable, write_files
from treegen.project.output_files import (
    digest,
    expected_texts,
    present_text,
    refusal,
    with_templates,
)
from treegen.project.paths import Project, real, shown
from treegen.prose import listed, quoted

# A page that only quotes emitted code has the header further down.
_HEADER_ROOM = 200


def default_model_path(paths: Sequence[Path]) -> Path:
    """`rules.tree.json` for `rules.py`, beside the first output."""
    return paths[0].parent / f"{paths[0].stem}.tree.json"


def check_destinations(
    model_path: Path, paths: Sequence[Path], sources: Sequence[Path] = (), force: bool = False
) -> None:
    """Refuse what `publish` would refuse, before any time is spent on learning."""
    for path in paths:
        target_for(path)
    _require_free([*paths, model_path], sources)
    _require_ours(() if force else (*paths, model_path), model_path)


def require_no_policy(model_path: Path, paths: Sequence[Path] = ()) -> None:
    """Rules that were learned without a policy would drop what reviewers have settled."""
    with suppress(ModelError):
        if policy := load_recipe(model_path).learning.policy:
            raise OptionError(
                f"{shown(model_path)} has a policy, which this would drop. Pass --policy "
                f"{shlex.quote(shown(policy))} or run treegen update; --force does without it."
            )
    for path in (path for path in paths if names_a_policy(present_text(path) or "")):
        raise OptionError(
            f"The rules in {shown(path)} keep to a policy, which this would drop. Pass its "
            "--policy or update their model; --force does without it."
        )


def save_model(model: Model, path: Path, force: bool) -> None:
    require_writable(path)
    if not force and (text := present_text(path)) is not None and path.stat().st_size:
        if not is_model(text) and _saved_outputs(path) is None:
            raise OutputError(f"{shown(path)} is not a model. Pass force=True to overwrite it.")
        if not model.recipe.learning.policy:
            require_no_policy(path)
    write_files({path: to_json(model, path.parent)})


def _require_ours(paths: Sequence[Path], model_path: Path) -> None:
    for path in paths:
        text = present_text(path)
        if not (text is None or _has_header(text) or _is_known(path, text, model_path)):
            raise OutputError(
                f"{shown(path)} was not written by treegen. Pass --force to overwrite it."
            )


def publish(
    model: Model,
    model_path: Path,
    paths: Sequence[Path],
    options: EmitOptions,
    examples: Sequence[Record] = (),
    force: bool = False,
) -> tuple[Model, list[Path]]:
    """Write these outputs and the model. Gives the model that records them, and their files."""
    check_destinations(model_path, paths, model.recipe.inputs, force)
    if options.templates:
        options = replace(options, templates=Path(os.path.abspath(options.templates)))
    outputs = [Output(real(p.parent) / p.name, target_for(p), options, "") for p in paths]
    earlier = _saved_outputs(model_path)
    if any(
        TARGETS[output.target].has_enums for output in earlier or () if output.target in TARGETS
    ):
        _note_renumbering(model, model_path)
    model, files = _write(model, model_path, outputs, examples, force)
    kept = {real(output.path) for output in model.recipe.outputs}
    for path in (output.path for output in earlier or ()):
        if real(path) not in kept and os.path.exists(path):
            warn(
                f"{shown(path)} is no longer an output of {shown(model_path)}, so update and "
                "check will pass over it. Delete it, or name it with -o."
            )
    for output in outputs:
        warn(*warnings_for(model, output.target, output.path.name))
    return model, [path.parent / file.name for path, own in zip(paths, files) for file in own]


def publish_page(path: Path, text: str) -> None:
    """Write the page of a change, over nothing but an earlier one."""
    if path.suffix.lower() != ".html":
        raise OptionError(f"A diff is written as a page, so {shown(path)} must end in .html.")
    require_writable(path)
    if (old := present_text(path)) is not None and old.split("\n")[:2] != text.split("\n")[:2]:
        raise OutputError(f"{shown(path)} is not the page of a diff. Name another file.")
    write_files({path: text})


def _note_renumbering(model: Model, model_path: Path) -> None:
    """A build depends on its data alone, so only an update can keep the numbers."""
    with suppress(ModelError):
        saved = load(model_path)
        orders = ((name, saved.enum(name), model.enum(name)) for name in saved.enum_names)
        if names := [name for name, was, now in orders if now and now[: len(was)] != was]:
            moved = [quoted(model.label if name == LABELS else name) for name in names]
            warn(
                f"This build renumbers the enums of {listed(moved)}, which callers may have stored. "
                "To keep their numbers, restore the model and retrain it with treegen update."
            )


def check_recorded_outputs(model: Model, model_path: Path, templates: Path | None = None) -> None:
    """Refuse what `republish` would refuse, before any time is spent on learning."""
    project, outputs = Project(model_path), model.recipe.outputs
    if reason := project.refusal(model_path):
        raise OutputError(f"{shown(model_path)} {reason}. Update the file that it links to.")
    _require_templates(outputs, model_path, templates)
    for output in outputs:
        if reason := refusal(output, project):
            raise OutputError(
                f"{shown(output.path)} {reason}, so update will not write it. "
                f"Pass --drop output={shlex.quote(shown(output.path))}"
            )
    _require_free([*(output.path for output in outputs), model_path], model.recipe.inputs)
    for output in outputs:
        if not _may_rewrite(with_templates(output, templates), model_path):
            raise OutputError(
                f"{shown(output.path)} was not written by treegen, so update will not "
                "overwrite it. Move it away, or pass it to treegen emit with --force."
            )


def republish(
    model: Model, model_path: Path, templates: Path | None = None, examples: Sequence[Record] = ()
) -> Model:
    """Write the model and its recorded outputs, each with its recorded options."""
    check_recorded_outputs(model, model_path, templates)
    outputs = [with_templates(output, templates) for output in model.recipe.outputs]
    texts = ((output, present_text(output.path)) for output in outputs)
    edited = [
        output.path for output, text in texts if text and output.sha256 not in ("", digest(text))
    ]
    model, _ = _write(model, model_path, outputs, examples, force=False)
    for path in edited:
        warn(f"{shown(path)} had been edited, and is overwritten.")
    return model


def _write(
    model: Model,
    model_path: Path,
    outputs: Sequence[Output],
    examples: Sequence[Record],
    force: bool,
) -> tuple[Model, list[dict[Path, str]]]:
    files = [expected_texts(model, model_path, output) for output in outputs]
    # Which files lie beside an output is known only now.
    beside = [path for own in files for path in list(own)[1:]]
    _require_free([*(path for own in files for path in own), model_path], model.recipe.inputs)
    _require_ours(() if force else beside, model_path)
    for path in filter(os.path.islink, beside):
        raise OutputError(f"{shown(path)} is a link, which treegen will not write through.")
    texts = {path: text for own in files for path, text in own.items()}
    verify(model, [(texts[o.path], o.options) for o in outputs if o.target == "python"], examples)
    recorded = {real(output.path): output for output in model.recipe.outputs}
    for output in outputs:
        recorded[real(output.path)] = replace(output, sha256=digest(texts[output.path]))
    model = replace(model, recipe=replace(model.recipe, outputs=tuple(recorded.values())))
    write_files(texts | {model_path: to_json(model, model_path.parent)})
    return model, files


def _require_free(paths: Sequence[Path], sources: Sequence[Path]) -> None:
    """Each path can be written, is named once, and holds no training data."""
    training, seen = set(map(real, sources)), set()
    for path in paths:
        require_writable(path)
        if (target := real(path)) in seen:
            raise OutputError(f"{shown(path)} is named twice. Give each file its own name.")
        seen.add(target)
        text = present_text(path) if training.intersection(target.parents) else None
        if target in training or not (text is None or _has_header(text)):
            raise OutputError(
                f"{shown(path)} is training data, or another input. Name another file."
            )


def _require_templates(outputs: Sequence[Output], model_path: Path, given: Path | None) -> None:
    recorded = [output.options.templates for output in outputs if output.options.templates]
    if recorded and not given:
        raise OptionError(
            f"{shown(model_path)} was emitted with the templates in {shown(recorded[0])}. "
            "If you trust them, pass that folder to --templates."
        )
    if given and not recorded:
        raise OptionError(
            f"No output of {shown(model_path)} uses templates. "
            "To start using them, pass --templates to treegen emit."
        )


def _may_rewrite(output: Output, model_path: Path) -> bool:
    """A recorded hash is no proof here: anyone can record the hash of somebody's file."""
    text = present_text(output.path)
    if text is None or _has_header(text):
        return True
    # The user's templates may move the header, or leave it out.
    return output.options.templates is not None and (
        is_emitted(text)
        or text == expected_texts(load(model_path), model_path, output)[output.path]
    )


def _has_header(text: str) -> bool:
    return is_emitted(text[:_HEADER_ROOM]) or is_model(text) or is_cases(text)


def _is_known(path: Path, text: str, model_path: Path) -> bool:
    """Whether the file is the saved model, however formatted, or has a hash that it records."""
    if (outputs := _saved_outputs(model_path)) is None:
        return False
    return path == model_path or digest(text) in {output.sha256 for output in outputs}


def _saved_outputs(model_path: Path) -> tuple[Output, ...] | None:
    """None where no model is saved."""
    try:
        return load_recipe(model_path).outputs
    except ModelError:
        return None
