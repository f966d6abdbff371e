"""A compiler from labelled examples to reviewable if/elif rules."""

from treegen.api import emit, learn
from treegen.errors import TreegenError
from treegen.model.model import Model

__all__ = ["Model", "TreegenError", "emit", "learn"]
