"""Turns sentences into vectors that can be compared with photos'. It imports no TensorFlow."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keras_nli import storage
from keras_nli.console import progress
from keras_nli.errors import UserError
from keras_nli.storage.vectors import VectorCache
from keras_nli.text import denial
from keras_nli.text.subwords.tokenizer import SubwordTokenizer

# The names of a model's inputs for the hypothesis's vector and polarity.
VECTOR, POLARITY = "sentence_vector", "sentence_polarity"

_BATCH = 16
_SETTINGS_FILE, _TOKENIZER_FILE = "sentences.json", "tokenizer.json"


@dataclass(frozen=True)
class Calibration:
    """Turns the cosine of a sentence and a photo into the log-odds that the photo supports it.

    Attributes:
        slope: How much the log-odds grow with the cosine.
        threshold: The cosine above which a sentence is supported.
    """

    slope: float
    threshold: float

    def judge(self, cosines: Any, polarities: Any) -> tuple[Any, Any]:
        """The log-odds, and whether they count as an answer, for arrays or tensors.

        Finding a thing refutes its denial. Not finding it shows nothing, since many things that
        are plainly there get a low cosine when they are named alone.
        """
        log_odds = self.slope * (cosines - self.threshold) * polarities
        return log_odds, (polarities > 0) | (log_odds < 0)


@dataclass(frozen=True)
class SentenceSettings:
    """What goes with a text tower, in whichever runtime it is.

    Attributes:
        key: What identifies the checkpoint, for the cache.
        tokenizer: Its `max_length` is the length to which every sentence is padded.
        padding: The tokenizer's own id of the token to pad with.
        width: The length of a vector.
    """

    key: str
    tokenizer: SubwordTokenizer
    padding: int
    width: int
    calibration: Calibration

    @property
    def limit(self) -> str:
        """The length past which a sentence is cut, in words for a notice."""
        return f"{self.tokenizer.max_length} subwords a hypothesis"

    def save(self, folder: Path) -> None:
        values = {"key": self.key, "padding": self.padding, "width": self.width}
        values |= {"length": self.tokenizer.max_length, "calibration": asdict(self.calibration)}
        storage.write_json(folder / _SETTINGS_FILE, values)
        storage.write_text(folder / _TOKENIZER_FILE, self.tokenizer.json)

    @classmethod
    def load(cls, folder: Path) -> "SentenceSettings":
        values = storage.read_json(folder / _SETTINGS_FILE)
        try:
            tokenizer_json = (folder / _TOKENIZER_FILE).read_text(encoding="utf-8")
            tokenizer = SubwordTokenizer(tokenizer_json, values.pop("length"))
            calibration = Calibration(**values.pop("calibration"))
            return cls(tokenizer=tokenizer, calibration=calibration, **values)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"{folder} is damaged: {error}") from None


class EncodedSentences(NamedTuple):
    """Each sentence's unit vector, its polarity as `denial` gives it, and whether it was cut.

    A blank sentence or an unresolved denial has a vector of zeros, and a polarity of 0.
    """

    vectors: np.ndarray
    polarities: np.ndarray
    truncated: np.ndarray

    def inputs(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {VECTOR: self.vectors[rows], POLARITY: self.polarities[rows]}


class SentenceVectors:
    """Encodes each distinct sentence once. Threads may share it.

    Args:
        settings: Those of the tower.
        tower: A function from `[batch, length]` ids to `[batch, width]` unit vectors.
        keep: Write new vectors to the cache on disk.
    """

    def __init__(
        self, settings: SentenceSettings, tower: Callable[[np.ndarray], np.ndarray], keep: bool
    ) -> None:
        self._settings, self._tower = settings, tower
        self._cache = VectorCache(settings.key, settings.width, keep)

    def __call__(self, sentences: Sequence[str]) -> EncodedSentences:
        tokenizer, readings = self._settings.tokenizer, list(map(denial.read, sentences))
        ids, truncated = tokenizer.encode_texts([reading.text for reading in readings])
        (blank,), _ = tokenizer.encode_texts([""])
        vectors = np.zeros((len(sentences), self._settings.width), np.float32)
        polarities = np.zeros(len(sentences), np.float32)

        rows_to_encode: dict[tuple[int, ...], list[int]] = {}
        for row, (own_ids, reading) in enumerate(zip(ids, readings, strict=True)):
            if own_ids == blank:
                continue
            polarities[row] = reading.polarity
            if (known := self._cache.get(storage.fingerprint(own_ids))) is not None:
                vectors[row] = known
            else:
                rows_to_encode.setdefault(tuple(own_ids), []).append(row)

        new = list(rows_to_encode)
        with progress("Encoding sentences", len(new), hidden=len(new) <= _BATCH) as advance:
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                for each, vector in zip(batch, self._tower(self._padded(batch)), strict=True):
                    vectors[rows_to_encode[each]] = vector
                    self._cache.put(storage.fingerprint(each), vector)
                advance(len(batch))
        return EncodedSentences(vectors, polarities, np.array(truncated, bool))

    def _padded(self, rows: Sequence[Sequence[int]]) -> np.ndarray:
        settings = self._settings
        padded = np.full((len(rows), settings.tokenizer.max_length), settings.padding, np.int32)
        for row, ids in zip(padded, rows, strict=True):
            row[: len(ids)] = np.subtract(ids, 1)  # Our ids count from 1, and the tower's from 0.
        return padded
