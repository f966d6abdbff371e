"""A fingerprint of a table's raw cells. No inference has a say in it, nor the order of anything."""

import hashlib
import threading
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.data.arrays import Array, flat, is_text
from treegen.data.canonical import Hashes, scramble
from treegen.data.infer.distinct import STEP, DistinctCells

_WORD = 8


class Fingerprint:
    """Columns may be added from several threads."""

    def __init__(self, rows: int) -> None:
        self._rows, self._lock = np.zeros(rows, np.uint64), threading.Lock()

    def add(self, cells: DistinctCells) -> None:
        if is_text(cells.distinct) or pa.types.is_temporal(cells.distinct.type):
            parts = range(0, len(cells.distinct), STEP)
            values = np.concatenate([_text_hashes(cells.texts[i : i + STEP]) for i in parts])
        else:
            numbers = np.asarray(pc.cast(cells.distinct, pa.float64(), safe=False), np.float64)
            values = np.where(cells.blank, np.inf, numbers + 0.0).view(np.uint64)
        salt = np.uint64(zlib.crc32(cells.name.encode(errors="surrogatepass")))
        values = scramble(scramble(scramble(values + salt)) + salt)
        with self._lock:
            for start in range(0, len(self._rows), STEP):
                self._rows[start : start + STEP] += values.take(cells.codes[start : start + STEP])

    def __str__(self) -> str:
        return hashlib.sha256(np.sort(self._rows).astype("<u8").data).hexdigest()


def _text_hashes(texts: Array) -> Hashes:
    """The sum over each text's words of eight bytes, each mixed with its place."""
    texts = flat(pc.cast(texts, pa.large_string()))
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
    content = np.frombuffer(bytes(data[offsets[0] : offsets[-1]]) + bytes(_WORD), np.uint8)
    lengths = np.diff(offsets)
    counts = lengths // _WORD + 1
    firsts = counts.cumsum() - counts
    places = np.arange(counts.sum()) - np.repeat(firsts, counts)
    windows: Hashes = np.ndarray(len(content) - _WORD + 1, "<u8", content, strides=(1,))
    words = windows[np.repeat(offsets[:-1] - offsets[0], counts) + _WORD * places]
    words[firsts + counts - 1] &= ((1 << 8 * (lengths % _WORD)) - 1).astype(np.uint64)
    mixed = scramble(scramble(scramble(words) + places.astype(np.uint64)))
    sums: Hashes = np.add.reduceat(mixed, firsts)
    return sums
