"""One order for any shuffling of the same cases, and a fingerprint of them."""

import hashlib
from dataclasses import astuple

import numpy as np
from numpy.typing import NDArray

from treegen.data.dataset import Column, Dataset, NumberColumn, TextColumn

Hashes = NDArray[np.uint64]
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def columns_by_content(dataset: Dataset) -> list[Column]:
    """The columns in an order set by their cases, with names only as the last tie-break."""
    # Whole numbers add up to the same sum in any order.
    weights = np.round(np.minimum(dataset.weights, 2**20) * 64)
    signed = weights * (dataset.labels + 1) ** 2

    def profile(column: Column) -> tuple[bytes, str]:
        if isinstance(column, TextColumn):
            sums = np.bincount(column.words, np.repeat(signed, np.diff(column.starts)))
        else:
            sums = np.bincount(column.codes, signed)
        return hashlib.sha256(sums[sums > 0].astype("<f8").data).digest(), column.feature.name

    return sorted(dataset.columns, key=profile)


def row_hashes(dataset: Dataset, columns: list[Column]) -> Hashes:
    """A hash of each case's label and of its values in these columns."""
    hashes = _mixed(dataset.labels.astype(np.uint64) + np.uint64(1))
    for column in columns:
        if isinstance(column, TextColumn):
            words = _mixed(_mixed(column.words.astype(np.uint64) + np.uint64(1)))
            running = np.concatenate((np.zeros(1, np.uint64), np.cumsum(words)))
            hashes += np.diff(running[column.starts])
        else:
            hashes += column.codes.view(np.uint32)
        _mixed(hashes)
    return _mixed(hashes)


def _mixed(values: Hashes) -> Hashes:
    """Scrambles in place."""
    values *= _MULTIPLIER
    values ^= values >> np.uint64(29)
    return values


class Canon:
    """The canonical order of a dataset's columns and rows, which is as good as random."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self.columns = columns_by_content(dataset)
        hashes = row_hashes(dataset, self.columns)
        by_weight = np.argsort(dataset.weights, kind="stable")
        self.rows = by_weight[np.argsort(hashes[by_weight], kind="stable")]
        self.hashes = hashes[self.rows]

    def fingerprint(self) -> str:
        dataset = self._dataset
        digest = hashlib.sha256(ascii((dataset.label, dataset.classes)).encode())
        for column in self.columns:
            digest.update(ascii(astuple(column.feature)).encode())
            if isinstance(column, NumberColumn):
                digest.update(column.levels.astype("<f8").data)
            elif isinstance(column, TextColumn):
                digest.update(ascii(column.vocabulary).encode())
        digest.update(self.hashes.astype("<u8").data)
        digest.update(dataset.weights[self.rows].astype("<f8").data)
        return digest.hexdigest()


def fingerprint(dataset: Dataset) -> str:
    return Canon(dataset).fingerprint()
