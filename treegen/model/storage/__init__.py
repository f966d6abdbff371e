"""The saved form of a model, which docs/model-format.md describes."""

from treegen.model.storage.reading import from_json, is_model, load, load_recipe
from treegen.model.storage.writing import to_json

__all__ = ["from_json", "is_model", "load", "load_recipe", "to_json"]
