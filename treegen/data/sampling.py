"""A sample of the rows in one pass, which is the same whatever their order.

Each row draws a lot from a hash of its cells and of how many equal rows came before it,
and the lowest lots win. Counting equal rows takes eight bytes for each row of the file.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treegen.data.arrays import trimmed
from treegen.data.block import Block, concatenate
from treegen.errors import OptionError
from treegen.prose import counted

Hashes = NDArray[np.uint64]


def sample(blocks: Iterable[Block], size: int, notes: list[str]) -> Block:
    if size < 1:
        raise OptionError(f"--sample must be at least 1, not {size}.")
    seen: list[Hashes] = []
    kept: list[Block] = []
    lots: Hashes = np.zeros(0, np.uint64)
    bar = np.iinfo(np.uint64).max
    for block in blocks:
        hashes = _row_hashes(block)
        drawn = _mixed(hashes + _earlier_copies(hashes, seen))
        kept.append(block.where(drawn <= bar))
        lots = np.concatenate([lots, drawn[drawn <= bar]])
        if len(lots) > 2 * size:
            winners, lots = _lowest(concatenate(kept), lots, size)
            kept, bar = [winners], int(lots.max())
    if (total := sum(map(len, seen))) > size:
        notes.append(f"Took a sample of {size:,} from {counted(total, 'row')}.")
    return _lowest(concatenate(kept), lots, size)[0]


def _lowest(block: Block, lots: Hashes, size: int) -> tuple[Block, Hashes]:
    won = np.zeros(len(lots), bool)
    won[np.argsort(lots)[:size]] = True
    return block.where(won), lots[won]


def _row_hashes(block: Block) -> Hashes:
    """An empty cell adds nothing, so it hashes as an absent key does."""
    parts = []
    for name in sorted(block.named):
        texts = pc.cast(trimmed(block.columns[name].cells), pa.string())
        parts += [pc.if_else(pc.equal(texts, ""), "", f"\x1e{name}\x1f"), texts]
    rows = pc.cast(pc.binary_join_element_wise(*parts, ""), pa.binary()).to_pylist()
    return np.frombuffer(b"".join(blake2b(row, digest_size=8).digest() for row in rows), "<u8")


def _earlier_copies(hashes: Hashes, seen: list[Hashes]) -> Hashes:
    """How often each hash came before. They are added to `seen`, which is a few sorted runs."""
    order = np.argsort(hashes)
    run = hashes[order]
    earlier = np.arange(len(run)) - run.searchsorted(run)
    for other in seen:
        earlier += other.searchsorted(run, "right") - other.searchsorted(run)
    while seen and len(seen[-1]) <= len(run) < 2**22:
        run = np.sort(np.concatenate([seen.pop(), run]))
    seen.append(run)
    copies = np.empty_like(hashes)
    copies[order] = earlier
    return copies


def _mixed(numbers: Hashes) -> Hashes:
    """The finaliser of SplitMix64, after which neighbouring numbers are unrelated."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * np.uint64(factor)
    return numbers
