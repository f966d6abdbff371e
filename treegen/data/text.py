"""Texts to sparse sets of words."""

from collections.abc import Collection, Sequence

import numpy as np

from treegen.data.dataset import Codes, TextColumn
from treegen.model.schema import Feature
from treegen.model.words import words


def text_column(
    feature: Feature, texts: Sequence[str], codes: Codes, stop_words: Collection[str]
) -> TextColumn:
    bags = [sorted(words(text).difference(stop_words)) for text in texts]
    vocabulary = sorted({word for bag in bags for word in bag})
    place = {word: i for i, word in enumerate(vocabulary)}
    starts = np.cumsum([0, *map(len, bags)])
    found = np.array([place[word] for bag in bags for word in bag], np.int32)
    return TextColumn(feature, starts, found, tuple(vocabulary)).take(codes.astype(np.intp))
