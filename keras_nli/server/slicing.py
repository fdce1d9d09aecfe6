"""Estimates what work costs a model, and cuts it into slices of a bounded cost.

The unit of cost is one character of a short sentence.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from keras_nli.classification.shortlist import Encodes
from keras_nli.data.pair import Pair
from keras_nli.inference.chunks import Chunk
from keras_nli.inference.engine import CalibratedScores, Engine
from keras_nli.inference.pausing import pausing
from keras_nli.inference.scorer import BATCH_SIZE
from keras_nli.server.responses import check_limit

Item = TypeVar("Item")

# About 64 pairs of SNLI's length, which is a full batch.
SLICE = 8192
# A request of up to this cost is merged with others.
SHORT = SLICE // 4

_ROW = 16
_PHOTO = SLICE // 2
# At this length, attention costs as much as everything else.
_ATTENTION_LENGTH = 1024


def cost(pairs: Sequence[Pair]) -> int:
    """The cost of scoring these pairs together. A photo that several share counts once."""
    text = sum(_row_cost(len(pair.premise) + len(pair.hypothesis)) for pair in pairs)
    return text + _PHOTO * len({id(pair.image) for pair in pairs if pair.image})


class SlicedEngine(Engine):
    """The model as one long job sees it. It pauses before each slice.

    With `max_pairs`, it refuses a job that turns out to need more pairs than that.
    """

    def __init__(self, engine: Engine, max_pairs: int | None) -> None:
        super().__init__(engine.scorer.remembering_photos(), engine.provenance)
        self._max_pairs, self._pairs = max_pairs, 0

    def scored_chunks(
        self, pairs: Iterable[Pair], batch_size: int = BATCH_SIZE
    ) -> Iterator[tuple[Chunk, CalibratedScores]]:
        pairs = list(pairs)
        self._pairs += len(pairs)
        if self._max_pairs:
            check_limit(self._pairs, self._max_pairs, "or more pairs for the model")
        for part in pausing(_slices(pairs, cost)):
            yield from super().scored_chunks(part, batch_size)


@dataclass(frozen=True, eq=False)
class SlicedEncoder:
    """A sentence encoder that pauses before each slice."""

    encoder: Encodes

    def encode(self, texts: list[str]) -> np.ndarray:
        parts = _slices(texts, lambda some: sum(_row_cost(len(text)) for text in some))
        return np.concatenate([self.encoder.encode(part) for part in pausing(parts)])


def _row_cost(characters: int) -> int:
    return _ROW + characters + characters**2 // _ATTENTION_LENGTH


def _slices(items: list[Item], cost_of: Callable[[list[Item]], int]) -> Iterator[list[Item]]:
    """Consecutive parts of the items. Each costs at most `SLICE`, or is a single item."""

    def count_that_fit(rest: list[Item]) -> int:
        return bisect_right(range(1, len(rest) + 1), SLICE, key=lambda n: cost_of(rest[:n]))

    while items:
        count = max(1, count_that_fit(items))
        yield items[:count]
        items = items[count:]
