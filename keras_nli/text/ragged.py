"""Stores a model's inputs for many pairs without padding, and pads batches from them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from keras_nli.text.features import SIDES


class RaggedInputs:
    """The inputs of many pairs, keyed by the name of the model's input.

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

    def take(self, rows: np.ndarray) -> "RaggedInputs":
        """Those rows, in that order."""
        values, lengths = {}, {name: n[rows] for name, n in self.lengths.items()}
        for name, n in lengths.items():
            shifts = np.repeat(self._starts[name][rows] - (np.cumsum(n) - n), n)
            values[name] = self.values[name][np.arange(len(shifts)) + shifts]
        return RaggedInputs(values, lengths)

    @classmethod
    def concatenate(cls, parts: Sequence["RaggedInputs"]) -> "RaggedInputs":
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
            if round_up:
                longest = max(8, 1 << (longest - 1).bit_length())
            position = np.arange(longest)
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
    def load(cls, folder: Path, names: Iterable[str]) -> "RaggedInputs":
        values = {name: np.load(folder / f"{name}.values.npy", mmap_mode="r") for name in names}
        return cls(values, {name: np.load(folder / f"{name}.lengths.npy") for name in values})
