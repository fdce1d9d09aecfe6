"""Picks the classes that are closest in meaning to a text, so that the model scores only those."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from keras_nli.classification.sentence_encoder import SentenceEncoder


class Encodes(Protocol):
    def encode(self, texts: list[str], /) -> np.ndarray:
        """One vector for each text, `[texts, width]`."""


class Shortlister:
    """Keeps the classes whose descriptions have the greatest cosine with a text."""

    def __init__(self, encoder: Encodes) -> None:
        self._encoder = encoder
        self._last_classes: dict[str, np.ndarray] = {}

    def pick(
        self, texts: Sequence[str], classes: Sequence[Mapping[str, str]], size: int
    ) -> list[Mapping[str, str]]:
        """The likeliest `size` of each text's classes."""
        picked = list(classes)
        crowded = [place for place, own in enumerate(classes) if len(own) > size]
        if not crowded:
            return picked
        class_vectors = self._class_vectors([classes[place] for place in crowded])
        text_vectors = self._unit_vectors([texts[place] for place in crowded])
        for place, vector in zip(crowded, text_vectors, strict=True):
            own = list(classes[place].items())
            cosines = np.array([class_vectors[text] for _, text in own]) @ vector
            best = np.argsort(-cosines, kind="stable")[:size]
            picked[place] = dict(own[index] for index in sorted(best))
        return picked

    def _class_vectors(self, classes: Sequence[Mapping[str, str]]) -> dict[str, np.ndarray]:
        """The vector of each description. Those of the last call are not computed again."""
        wanted = dict.fromkeys(text for own in classes for text in own.values())
        known = self._last_classes
        if new := [text for text in wanted if text not in known]:
            vectors = self._unit_vectors([text.replace("_", " ") for text in new])
            known = known | dict(zip(new, vectors, strict=True))
        self._last_classes = {text: known[text] for text in wanted}
        return known

    def _unit_vectors(self, texts: list[str]) -> np.ndarray:
        vectors = np.asarray(self._encoder.encode(texts))
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def open_shortlister(encoder: str | Path | Encodes) -> Shortlister:
    if isinstance(encoder, str | os.PathLike):
        return _kept_shortlister(os.fspath(encoder))
    return Shortlister(encoder)


@lru_cache(maxsize=1)
def _kept_shortlister(source: str) -> Shortlister:
    """A server calls `classify` for each request, usually with the same encoder and classes."""
    return Shortlister(SentenceEncoder(source))
