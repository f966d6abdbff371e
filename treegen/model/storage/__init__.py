"""The saved form of a model, which docs/model-format.md describes."""

from pathlib import Path

from treegen.model.model import Model
from treegen.model.storage.reading import from_json, is_model, load, load_recipe
from treegen.model.storage.writing import to_json

__all__ = ["from_json", "from_pickle", "is_model", "load", "load_recipe", "to_json"]

# A pickle lies in no folder, so its paths start from the root.
PICKLE_FOLDER = Path("/")


def from_pickle(text: str) -> Model:
    """Stored pickles call this by its name, so it never moves."""
    return from_json(text, PICKLE_FOLDER, "The pickled model")
