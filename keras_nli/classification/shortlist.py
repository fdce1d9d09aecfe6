"""Picks the classes that are closest in meaning to a text, so that the model scores only those."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from keras_nli.classification.classes import Text
from keras_nli.console import notice
from keras_nli.inference.engine import Engine
from keras_nli.inference.judge import bounded_chunks
from keras_nli.inference.sentence_encoder import SentenceEncoder

_MULTILINGUAL_ENCODER = "hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TEXTS_AT_ONCE = 128


class Encodes(Protocol):
    def encode(self, texts: list[str], /) -> np.ndarray:
        """One vector for each text, `[texts, width]`: all zeros for one that it cannot read."""


class Cosines:
    """Compares texts with their classes. It keeps the last classes' vectors for the next call."""

    def __init__(self, encoder: Encodes) -> None:
        self._encoder = encoder
        self._last_classes: dict[str, np.ndarray] = {}

    def of(self, texts: list[Text]) -> Iterator[np.ndarray]:
        """Each text's cosine with each of its classes, or NaN where either cannot be read."""
        wanted = dict.fromkeys(each for text in texts for each in text.classes.values())
        known = self._last_classes
        if new := [description for description in wanted if description not in known]:
            vectors = self._unit_vectors([description.replace("_", " ") for description in new])
            known = known | dict(zip(new, vectors, strict=True))
        self._last_classes = {description: known[description] for description in wanted}
        vectors = self._unit_vectors([text.text for text in texts])
        for text, vector in zip(texts, vectors, strict=True):
            yield np.array([known[description] for description in text.classes.values()]) @ vector

    def _unit_vectors(self, texts: list[str]) -> np.ndarray:
        vectors = np.asarray(self._encoder.encode(texts))
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, np.nan)


Encoder = str | Path | Encodes | Cosines


class Candidates(NamedTuple):
    """A text, its cosine with each of its classes or else NaN, and which the model is to score."""

    text: Text
    cosines: np.ndarray
    kept: np.ndarray

    @property
    def names(self) -> list[str]:
        return list(compress(self.text.classes, self.kept))


def all_classes(text: Text) -> Candidates:
    """The candidates of a text that no encoder has read. A blank one has none."""
    count = len(text.classes)
    return Candidates(text, np.full(count, np.nan), np.full(count, not text.is_blank))


class Shortlist:
    """Compares texts with their classes, and keeps the `size` that are closest, or else all.

    A class is left out only on evidence. If the encoder cannot read the class or the text, the
    class is kept as well.
    """

    def __init__(self, encoder: Encoder, size: int | None, engine: Engine) -> None:
        self._cosines, self._size, self._has_told = cosines_of(encoder, engine), size, False

    def candidates(self, texts: Iterable[Text]) -> Iterator[Candidates]:
        for chunk in bounded_chunks(texts, _TEXTS_AT_ONCE, lambda text: (1, len(text.text))):
            for text, cosines in zip(chunk, self._cosines.of(chunk), strict=True):
                yield all_classes(text) if text.is_blank else self._closest(text, cosines)

    def _closest(self, text: Text, cosines: np.ndarray) -> Candidates:
        kept = np.isnan(cosines)
        if kept.any() and not self._has_told:
            self._has_told = True
            notice(
                f"The shortlist's encoder cannot read text {text.id}, or some of its classes. The "
                "model alone judges every such class. --shortlist-encoder names another encoder, "
                f"such as the multilingual {_MULTILINGUAL_ENCODER}."
            )
        kept[np.argsort(-cosines, kind="stable")[: self._size]] = True  # NaN sorts last.
        return Candidates(text, cosines, kept)


def cosines_of(encoder: Encoder, engine: Engine) -> Cosines:
    if isinstance(encoder, str | os.PathLike):
        return _open_cosines(os.fspath(encoder), runtime_beside(engine))
    return encoder if isinstance(encoder, Cosines) else Cosines(encoder)


def runtime_beside(engine: Engine) -> str:
    """The encoder's runtime. Beside a model in Keras, a conversion would save no start."""
    return "keras" if engine.scorer.runtime == "keras" else "auto"


@lru_cache(maxsize=1)
def _open_cosines(source: str, runtime: str) -> Cosines:
    """A program may call `classify` for each text, usually with the same encoder and classes."""
    return Cosines(SentenceEncoder(source, runtime))
