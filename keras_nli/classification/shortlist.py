"""Picks the classes that are closest in meaning to a text, so that the model scores only those."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from keras_nli.classification.classes import Text
from keras_nli.classification.sentence_encoder import SentenceEncoder
from keras_nli.console import notice
from keras_nli.inference.judge import bounded_chunks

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


class Shortlist:
    """Keeps the `size` classes whose descriptions have the greatest cosine with a text.

    A class is left out only on evidence. If the encoder cannot read the class or the text, the
    class is kept as well.
    """

    def __init__(self, encoder: Encoder, size: int) -> None:
        if isinstance(encoder, str | os.PathLike):
            encoder = _open_cosines(os.fspath(encoder))
        self._cosines = encoder if isinstance(encoder, Cosines) else Cosines(encoder)
        self._size, self._has_told = size, False

    def candidates(self, texts: Iterable[Text]) -> Iterator[tuple[Text, Mapping[str, str]]]:
        """Each text, with those of its classes that the model is to score."""
        for chunk in bounded_chunks(texts, _TEXTS_AT_ONCE, lambda text: (1, len(text.text))):
            cosines = self._cosines.of(list(filter(self._has_too_many, chunk)))
            for text in chunk:
                is_cut = self._has_too_many(text)
                yield text, self._closest(text, next(cosines)) if is_cut else text.classes

    def _has_too_many(self, text: Text) -> bool:
        return len(text.classes) > self._size and not text.is_blank

    def _closest(self, text: Text, cosines: np.ndarray) -> dict[str, str]:
        kept = np.isnan(cosines)
        if kept.any() and not self._has_told:
            self._has_told = True
            notice(
                f"The shortlist's encoder cannot read text {text.id}, or some of its classes. The "
                "model scores every such class, which takes longer. --shortlist-encoder names "
                f"another encoder, such as the multilingual {_MULTILINGUAL_ENCODER}."
            )
        kept[np.argsort(-cosines, kind="stable")[: self._size]] = True  # NaN sorts last.
        return dict(item for item, keep in zip(text.classes.items(), kept, strict=True) if keep)


@lru_cache(maxsize=1)
def _open_cosines(source: str) -> Cosines:
    """A program may call `classify` for each text, usually with the same encoder and classes."""
    return Cosines(SentenceEncoder(source))
