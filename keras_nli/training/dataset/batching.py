"""Buckets a split into batches of similar length, in an order set only by the seed and epoch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from keras_nli.images.features import FeatureStore
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.token_budget import divide
from keras_nli.training.dataset.preparation import Draw, Split

# Lengths are sorted within pools of this many batches, so that batches differ between epochs.
_POOL = 50
# A batch no longer than this is never divided. At the default `text.max_tokens` none is longer,
# even as trees, which have two nodes for each token.
_ORDINARY_LENGTH = 512

Item = TypeVar("Item")
Shard = dict[str, Any]


class Part(NamedTuple):
    """One part of a batch: this process's shards of it, and its fraction of the batch's rows."""

    shards: list[Shard]
    fraction: float


@dataclass(frozen=True)
class Batches:
    """Makes padded batches of the named `inputs` from one split.

    Attributes:
        fixed_shapes: Pad every batch to `size` rows and a power-of-two length, for XLA. The parts
            of a divided batch are padded to a power-of-two number of rows.
        most_tokens: Divide a batch into parts that give each replica at most this many tokens.
    """

    split: Split
    inputs: Sequence[str]
    size: int
    class_weights: np.ndarray
    store: FeatureStore | None = None
    fixed_shapes: bool = False
    most_tokens: int | None = None

    def __len__(self) -> int:
        pairs = sum(draw.size for draw in self.split.draws) or len(self.split.gold)
        return math.ceil(pairs / self.size)

    def shuffled(self, seed: int, epoch: int) -> list[np.ndarray]:
        """The rows of each batch of an epoch."""
        return shuffled_batches(self.split.inputs, self.size, seed, epoch, self.split.draws)

    def in_order(self) -> list[np.ndarray]:
        """The rows of each batch for validation, with the long batches already divided."""
        everything = np.arange(len(self.split.gold))
        batches = cut(_by_length(self.split.inputs, everything), self.size)
        return [part for rows in batches for part in self._divide(rows)]

    def parts(
        self, rows: np.ndarray, replica_ids: Sequence[int], replicas: int, min_rows: int = 1
    ) -> list[Part]:
        """A training batch as one part or, if it is too large, as several."""
        divided = self._divide(rows, replicas, min_rows)
        parts = []
        for part in divided:
            batches = self
            if len(divided) > 1:
                next_power_of_two = 1 << (len(part) - 1).bit_length()
                batches = replace(self, size=min(self.size, next_power_of_two))
            shards = [batches.shard(part, replica, replicas) for replica in replica_ids]
            parts.append(Part(shards, len(part) / len(rows)))
        return parts

    def shard(self, rows: np.ndarray, replica: int, replicas: int) -> Shard:
        """One replica's inputs, targets and loss weights for a batch.

        The weights are scaled so that summing over all replicas gives the mean over `rows`.
        """
        each = math.ceil((self.size if self.fixed_shapes else len(rows)) / replicas)
        places = np.arange(replica * each, (replica + 1) * each)
        mine = rows[places % len(rows)]  # Padding rows repeat real ones, with zero weight.
        inputs = self.split.inputs.batch(mine, self.fixed_shapes)
        if self.store:
            photos = (self.split.photos[row] for row in mine)
            inputs["image"] = self.store.read([photo and photo.features for photo in photos])
        if self.split.sentences:
            inputs |= self.split.sentences.inputs(mine)
        share = ((places < len(rows)) / len(rows)).astype(np.float32)
        return {
            "inputs": {name: inputs[name] for name in self.inputs},
            "target": self.split.targets[mine].astype(np.float32),
            "share": share,
            "weight": share * self.class_weights[self.split.gold[mine]].astype(np.float32),
        }

    def _divide(self, rows: np.ndarray, replicas: int = 1, min_rows: int = 1) -> list[np.ndarray]:
        lengths = self.split.inputs.longest_sides
        is_long = lengths[rows].max(initial=0) > _ORDINARY_LENGTH
        parts = divide(rows, lengths, replicas, min_rows) if is_long else [rows]
        return [small for part in parts for small in self._micro_batches(part, replicas, min_rows)]

    def _micro_batches(self, rows: np.ndarray, replicas: int, min_rows: int) -> list[np.ndarray]:
        if not self.most_tokens:
            return [rows]
        longest = sum(int(side[rows].max()) for side in self.split.inputs.sentence_lengths())
        rows_that_fit = replicas * max(self.most_tokens // max(longest, 1), 1)
        count = min(math.ceil(len(rows) / rows_that_fit), len(rows) // (replicas * min_rows))
        return np.array_split(rows, max(count, 1))


def shuffled_batches(
    inputs: RaggedInputs, size: int, seed: int, epoch: int, draws: Sequence[Draw] = ()
) -> list[np.ndarray]:
    """All the rows, or else those drawn, as batches of similar length in a random order."""
    random = np.random.default_rng([seed, epoch])
    # `resize` repeats the rows in turn, so none is drawn twice before all have been drawn once.
    drawn = [np.resize(random.permutation(draw.rows), draw.size) for draw in draws]
    rows = np.concatenate(drawn) if drawn else np.arange(len(inputs))
    pools = cut(random.permutation(rows), _POOL * size)
    batches = [batch for pool in pools for batch in cut(_by_length(inputs, pool), size)]
    return [batches[i] for i in random.permutation(len(batches))]


def prefetched(make: Callable[[Item], Any], items: Iterable[Item]) -> Iterator[tuple[Item, Any]]:
    """Yield each item with `make(item)`, which a thread prepares one step ahead."""
    with ThreadPoolExecutor(1) as pool:
        waiting: list[Any] = []
        for item in items:
            waiting.append((item, pool.submit(make, item)))
            if len(waiting) > 1:
                ready, future = waiting.pop(0)
                yield ready, future.result()
        yield from ((item, future.result()) for item, future in waiting)


def cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut the rows into batches of that size. The last may be smaller."""
    return np.split(rows, range(size, len(rows), size))


def _by_length(inputs: RaggedInputs, rows: np.ndarray) -> np.ndarray:
    premise, hypothesis = (lengths[rows] for lengths in inputs.sentence_lengths())
    return rows[np.lexsort([hypothesis, np.maximum(premise, hypothesis)])]
