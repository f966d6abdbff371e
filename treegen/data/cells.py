"""A column as its distinct cells, on which every decision is made."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.data.arrays import Array, Mask, among, is_text, mask, picked, trimmed
from treegen.data.block import RawColumn
from treegen.data.dataset import Codes, Rows
from treegen.errors import DataError
from treegen.model.schema import Feature, Kind
from treegen.prose import quoted


class Cells:
    """Row r holds `distinct[codes[r]]`. Masks and `counts` have an entry a distinct cell.

    `markers` are the trimmed cells that the user says are missing.
    """

    def __init__(self, name: str, raw: RawColumn, markers: Sequence[str] = ()) -> None:
        self.name = name
        self.headers = tuple(sorted(set(raw.keys.values()) - {name}))
        self.declared = raw.declared
        self.order = raw.order
        self.floats = raw.floats
        self.markers = markers
        self.codes, self.distinct = _encoded(raw.cells)

    @cached_property
    def texts(self) -> Array:
        return trimmed(self.distinct)

    @cached_property
    def counts(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def marked(self) -> Mask:
        """The cells that stand for no value in a column of any type."""
        if is_text(self.distinct):
            return among(self.texts, ["?", *self.markers])
        if self.markers and (found := among(self.texts, self.markers) & ~self.blank).any():
            raise DataError(
                f"--missing matches text, but {quoted(self.name)} holds "
                f"{self.spellings(found)[0]} as a typed value. Replace it with a null."
            )
        return np.zeros(len(self.distinct), bool)

    @cached_property
    def blank(self) -> Mask:
        if is_text(self.distinct):
            return among(self.texts, [""])
        return mask(pc.is_null(self.distinct, nan_is_null=True))

    @cached_property
    def present(self) -> Mask:
        return ~(self.blank | self.marked)

    def size(self, chosen: Mask) -> int:
        """How many rows hold the chosen cells."""
        return int(self.counts[chosen].sum())

    def rows(self, chosen: Mask) -> Rows:
        return chosen[self.codes].nonzero()[0]

    def spellings(self, chosen: Mask) -> tuple[str, ...]:
        if not chosen.any():
            return ()
        return tuple(sorted(set(picked(self.texts, chosen).to_pylist())))

    def feature(self, kind: Kind, absent: Mask) -> Feature:
        missing = self.spellings(absent & ~self.blank) if is_text(self.distinct) else ()
        return Feature(self.name, kind, headers=self.headers, missing=missing)


def _encoded(cells: Array) -> tuple[Codes, Array]:
    if not len(cells):
        return np.zeros(0, np.int32), pa.array([], cells.type)
    if is_text(cells) and cells.get_total_buffer_size() > 2**30:
        cells = pc.cast(cells, pa.large_string())
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    chunks = getattr(encoded, "chunks", [encoded])
    return np.concatenate([chunk.indices.to_numpy() for chunk in chunks]), chunks[-1].dictionary
