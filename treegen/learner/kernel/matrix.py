"""The cases, laid out as flat arrays for the compiled kernels."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from treegen.data.dataset import (
    CategoryColumn,
    Codes,
    Dataset,
    Doubles,
    NumberColumn,
    Rows,
    TextColumn,
    taken_words,
)
from treegen.learner.kernel.constants import CATEGORY, ENTROPY, NUMBER, TEXT


@dataclass(frozen=True, eq=False)
class Matrix:
    """Features are numbered as the dataset's columns are.

    slots         each number's or category's row of `codes`
    value_counts  how many values or words each feature has
    levels        the values of all numbers; feature f's code c is at `offsets[f] + c`
    words         the words of all texts, by case; feature f's word w is `offsets[f] + w`
    word_feature  the feature that each of those words belongs to
    targets       what LOG_LOSS (from 0 to 1) and SQUARED_ERROR (standardised) fit, in place
                  of `labels`; `class_count` is then 2
    """

    kinds: Codes
    slots: Codes
    value_counts: Codes
    offsets: NDArray[np.int64]
    levels: Doubles
    codes: Codes
    word_starts: NDArray[np.int64]
    words: Codes
    word_feature: Codes
    class_count: int
    labels: Codes
    weights: Doubles
    criterion: int = ENTROPY
    targets: Doubles = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Rows) -> "Matrix":
        starts, words = taken_words(self.word_starts, self.words, rows)
        taken = self.of_codes(self.codes.take(rows, axis=1), self.labels[rows], self.weights[rows])
        targets = self.targets[rows] if len(self.targets) else self.targets
        return replace(taken, word_starts=starts, words=words, targets=targets)

    def part(self, shares: Doubles) -> "Matrix":
        """This share of each of the first rows, without those that have none."""
        taken = self.take(np.flatnonzero(shares))
        return replace(taken, weights=taken.weights * shares[shares > 0])

    def distinct(self) -> "Matrix":
        """Equal neighbours as one row, so that two copies are just what a weight of 2 is."""
        differs = np.diff(self.codes).any(axis=0) | (np.diff(self.labels) != 0)
        if len(self.targets):
            differs |= np.diff(self.targets) != 0
        firsts = np.flatnonzero(np.append(True, differs))
        return replace(self.take(firsts), weights=np.add.reduceat(self.weights, firsts))

    def of_codes(self, codes: Codes, labels: Codes, weights: Doubles) -> "Matrix":
        """Other cases of the same features, with no words. Any targets remain to be replaced."""
        no_words = np.zeros(len(labels) + 1, np.int64)
        codes = np.ascontiguousarray(codes)
        return replace(self, codes=codes, word_starts=no_words, labels=labels, weights=weights)


def matrix_of(dataset: Dataset) -> Matrix:
    count = len(dataset.columns)
    kinds, slots = np.zeros(count, np.int32), np.zeros(count, np.int32)
    offsets = np.zeros(count, np.int64)
    levels, level_count = [np.zeros(1)], 0
    word_feature: list[int] = []
    texts: list[tuple[TextColumn, int]] = []
    for feature, column in enumerate(dataset.columns):
        if isinstance(column, TextColumn):
            kinds[feature], offsets[feature] = TEXT, len(word_feature)
            texts.append((column, len(word_feature)))
            word_feature += [feature] * len(column.vocabulary)
            continue
        kinds[feature] = CATEGORY if isinstance(column, CategoryColumn) else NUMBER
        slots[feature] = feature - len(texts)
        if isinstance(column, NumberColumn):
            offsets[feature] = level_count
            levels.append(column.levels)
            level_count += len(column.levels)
    word_starts, words = _joined_texts(texts, len(dataset))
    return Matrix(
        kinds=kinds,
        slots=slots,
        value_counts=np.array([column.value_count for column in dataset.columns], np.int32),
        offsets=offsets,
        levels=np.concatenate(levels),
        codes=dataset.code_block(),
        word_starts=word_starts,
        words=words,
        word_feature=np.array(word_feature, np.int32),
        class_count=len(dataset.classes),
        labels=dataset.labels,
        weights=dataset.weights * dataset.weight_scale,
    )


def _joined_texts(
    texts: list[tuple[TextColumn, int]], case_count: int
) -> tuple[NDArray[np.int64], Codes]:
    starts = sum((column.starts for column, _ in texts), np.zeros(case_count + 1, np.int64))
    words = np.empty(starts[-1], np.int32)
    filled = starts[:-1].copy()
    for column, offset in texts:
        lengths = np.diff(column.starts)
        places = np.repeat(filled - column.starts[:-1], lengths) + np.arange(len(column.words))
        words[places] = column.words + offset
        filled += lengths
    return starts, words


def ints(*shape: int) -> memoryview:
    return np.zeros(shape, np.int32).data


def doubles(*shape: int) -> memoryview:
    return np.zeros(shape).data
