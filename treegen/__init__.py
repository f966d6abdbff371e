"""A compiler from labelled examples to reviewable if/elif rules."""

from treegen.api import diff, emit, evaluate, from_sklearn, learn, load, save, update
from treegen.errors import (
    DataError,
    EmitError,
    ModelError,
    OptionError,
    OutputError,
    TreegenError,
)
from treegen.model.model import Model

__all__ = [
    "DataError",
    "EmitError",
    "Model",
    "ModelError",
    "OptionError",
    "OutputError",
    "TreegenError",
    "diff",
    "emit",
    "evaluate",
    "from_sklearn",
    "learn",
    "load",
    "save",
    "update",
]
