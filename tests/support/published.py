"""A small project on disk: data, a model and its emitted files."""

import shutil
from dataclasses import replace
from pathlib import Path

from support.golf import GOLF_MODEL
from support.places import GOLF
from treegen.data.loading import load_dataset
from treegen.model.recipe import EmitOptions, Recipe
from treegen.model.storage import load, to_json
from treegen.project.publishing import publish

MODEL = Path("rules.tree.json")


def golf_model():
    """The golf model, as learned from a copy of its data in the working folder."""
    recipe = Recipe(sources=(Path(shutil.copy(GOLF, Path.cwd())),))
    dataset = load_dataset(recipe.sources, recipe.reading, recipe.cases)
    return replace(GOLF_MODEL, recipe=replace(recipe, fingerprint=dataset.fingerprint))


def published(*names, force=False, **options):
    paths = [Path(name) for name in names]
    return publish(golf_model(), MODEL, paths, EmitOptions(**options), force=force)[0]


def tampered(output=None, **recipe):
    """The saved model after somebody has edited its recipe, or its first output."""
    model = load(MODEL)
    if output:
        recipe["outputs"] = (replace(model.recipe.outputs[0], **output),)
    model = replace(model, recipe=replace(model.recipe, **recipe))
    MODEL.write_text(to_json(model, Path()))
    return model


def house_style(template):
    """A folder of templates that replaces the Tcl module."""
    Path("house/tcl").mkdir(parents=True, exist_ok=True)
    Path("house/tcl/module.j2").write_text(template)
    return Path("house")


def files(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
