"""Runs the preprocessor over many pairs, stores its output unpadded, and pads batches from it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_nli.data.pair import Pair
from keras_nli.text.features import SIDES
from keras_nli.text.preprocessor import SENTENCES, Preprocessor
from keras_nli.text.token_budget import group_by_length
from keras_nli.text.trees import given_gaps

# Pairs are sorted by length within a window, and encoded a chunk at a time.
_WINDOW, _CHUNK = 4096, 256


class Encoded:
    """Preprocessed pairs as ragged arrays, keyed by the name of the model's input.

    Attributes:
        values: The values of all rows, concatenated without padding.
        lengths: The length of each row.
    """

    def __init__(self, values: dict[str, np.ndarray], lengths: dict[str, np.ndarray]) -> None:
        self.values, self.lengths = values, lengths

    @cached_property
    def _starts(self) -> dict[str, np.ndarray]:
        return {name: np.cumsum(n, dtype=np.int64) - n for name, n in self.lengths.items()}

    def __len__(self) -> int:
        return len(next(iter(self.lengths.values())))

    def sentence_lengths(self) -> list[np.ndarray]:
        """The premises' and the hypotheses' lengths; zero for a side that the model ignores."""
        zeros = np.zeros(len(self), np.int32)
        return [
            next((n for name, n in self.lengths.items() if name.startswith(side)), zeros)
            for side in SIDES
        ]

    @cached_property
    def longest_sides(self) -> np.ndarray:
        """The length of each pair's longer sentence."""
        return np.maximum(*self.sentence_lengths())

    def take(self, rows: np.ndarray) -> "Encoded":
        """Those rows, in that order."""
        values, lengths = {}, {name: n[rows] for name, n in self.lengths.items()}
        for name, n in lengths.items():
            shifts = np.repeat(self._starts[name][rows] - (np.cumsum(n) - n), n)
            values[name] = self.values[name][np.arange(len(shifts)) + shifts]
        return Encoded(values, lengths)

    @classmethod
    def concatenate(cls, parts: Sequence["Encoded"]) -> "Encoded":
        names = parts[0].values
        values = {name: np.concatenate([part.values[name] for part in parts]) for name in names}
        lengths = {name: np.concatenate([part.lengths[name] for part in parts]) for name in names}
        return cls(values, lengths)

    def batch(self, rows: np.ndarray, round_up: bool = False) -> dict[str, np.ndarray]:
        """The given rows, zero-padded. `round_up` pads to a power of two, to keep shapes few."""
        batch = {}
        for name, values in self.values.items():
            lengths = self.lengths[name][rows]
            longest = int(lengths.max(initial=1))
            position = np.arange(max(8, 1 << (longest - 1).bit_length()) if round_up else longest)
            real = position < lengths[:, None]
            batch[name] = np.zeros((*real.shape, *values.shape[1:]), np.int32)
            batch[name][real] = values[(self._starts[name][rows, None] + position)[real]]
        return batch

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for name, values in self.values.items():
            np.save(folder / f"{name}.values.npy", values)
            np.save(folder / f"{name}.lengths.npy", self.lengths[name])

    @classmethod
    def load(cls, folder: Path, names: Iterable[str]) -> "Encoded":
        values = {name: np.load(folder / f"{name}.values.npy", mmap_mode="r") for name in names}
        return cls(values, {name: np.load(folder / f"{name}.lengths.npy") for name in values})


class Encoder:
    """Runs the preprocessor over pairs, and counts the sentences that it truncated."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        parses = [tf.TensorSpec([None, None]), tf.TensorSpec([None], tf.int32)]
        self._encode = tf.function(
            preprocessor.encode, [SENTENCES, SENTENCES, *parses], autograph=False
        )
        self._max_tokens = preprocessor.max_tokens
        self._reads_trees = preprocessor.reads_trees
        self.truncated = 0

    def __call__(self, pairs: Sequence[Pair], given_parses: bool = False) -> Encoded:
        """With `given_parses`, a pair's own binary parses are used in place of the parser's."""
        given = given_parses and self._reads_trees
        return Encoded.concatenate(
            [self._window(pairs[i : i + _WINDOW], given) for i in range(0, len(pairs), _WINDOW)]
        )

    def _window(self, pairs: Sequence[Pair], given: bool) -> Encoded:
        sizes = [
            max(len(getattr(pair, side).encode(errors="replace")) for side in SIDES)
            for pair in pairs
        ]
        groups = group_by_length(sizes, _CHUNK)
        chunks = [self._chunk([pairs[row] for row in rows], given) for rows in groups]
        return Encoded.concatenate(chunks).take(np.argsort(np.concatenate(groups)))

    def _chunk(self, pairs: Sequence[Pair], given: bool) -> Encoded:
        texts = ([getattr(pair, side).encode(errors="replace") for pair in pairs] for side in SIDES)
        parses = [
            getattr(p, f"{side}_binary_parse") if given else None for side in SIDES for p in pairs
        ]
        inputs, truncated = self._encode(
            *map(tf.constant, texts), *given_gaps(parses, self._max_tokens)
        )
        self.truncated += int(truncated)
        values, lengths = {}, {}
        for name, padded in inputs.items():
            array, lengths[name] = padded.values.numpy(), padded.lengths.numpy()
            real = array[np.arange(array.shape[1]) < lengths[name][:, None]]
            values[name] = real.astype(np.min_scalar_type(real.max(initial=0)))
        return Encoded(values, lengths)
