"""Derives static word vectors from a pretrained encoder.

Each word is encoded alone, and its states are mean-pooled, centred and reduced by PCA.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.console import progress
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.encoders.families import open_encoder
from keras_nli.encoders.tokenizers import library_tokenizer
from keras_nli.errors import UserError
from keras_nli.layers.masking import masked_mean
from keras_nli.storage import hub
from keras_nli.storage.cache import built

_BATCH = 512
_SUBWORDS_A_WORD = 16
_WORDS_FOR_THE_BASIS = 4096
_SPREAD = 0.4  # The standard deviation: about GloVe's, for which the models were tuned.
_CJK = f"[{CHINESE_OR_JAPANESE}]"


def encoder_vectors(
    source: str, wanted: Sequence[str], extra: int, width: int
) -> dict[str, np.ndarray]:
    """Vectors for the encoder's first `extra` whole words, and for the `wanted` words.

    The PCA is fitted on the encoder's own vocabulary, so a word has the same vector in every run.
    """
    reader = _Reader(source)
    if width > (widest := reader.encoder.text.width):
        raise UserError(f"text.width is {width}, but {source} gives at most {widest}.")
    whole = reader.whole_words()
    sample = reader.cached(whole[:: max(1, len(whole) // _WORDS_FOR_THE_BASIS)])
    centre = sample.mean(0)
    basis = np.linalg.eigh(np.cov(sample.T))[1][:, ::-1][:, :width]
    basis *= np.sign(basis[np.abs(basis).argmax(0), range(width)])  # Solvers differ in sign.
    basis *= _SPREAD / ((sample - centre) @ basis).std()

    found: dict[str, np.ndarray] = {}
    for words in (whole[:extra], sorted(set(wanted) - set(whole[:extra]))):
        if words:
            vectors = ((reader.cached(words) - centre) @ basis).astype(np.float32)
            found.update(zip(words, vectors, strict=True))
    return found


class _Reader:
    def __init__(self, source: str) -> None:
        self.encoder, self._checksum = open_encoder(source), hub.checksum(source)
        self._description = hub.read(source, hub.TOKENIZER)
        self._tokenizer = library_tokenizer(self._description, _SUBWORDS_A_WORD)
        self._byte_level = "merges" in self._description["model"]

    def whole_words(self) -> list[str]:
        """The subwords that can stand as words, in vocabulary order: roughly commonest first."""
        ids = self._tokenizer.get_vocab()
        subwords = sorted(ids, key=ids.__getitem__)
        if self._byte_level:
            words = [
                self._tokenizer.decode([ids[p]]).strip() for p in subwords if p.startswith("Ġ")
            ]
        elif isinstance(self._description["model"]["vocab"], list):  # SentencePiece
            words = [p.lstrip("▁") for p in subwords if p.startswith("▁") or re.fullmatch(_CJK, p)]
        else:
            words = subwords
        # Our tokenizer splits Chinese and Japanese into characters.
        usable = (w for w in words if w.isalnum() and (len(w) == 1 or not re.search(_CJK, w)))
        return list(dict.fromkeys(usable))

    def cached(self, words: list[str]) -> np.ndarray:
        key = storage.fingerprint([self._checksum, words])

        def write(path: Path) -> None:
            np.save(path, self._encode(words).astype(np.float16))

        path = built(storage.cache_folder("word_vectors") / f"{key[:24]}.npy", key, write)
        return np.load(path).astype(np.float64)

    def _encode(self, words: list[str]) -> np.ndarray:
        # To a byte-level tokenizer, a word in mid-sentence starts with its space.
        ids = [
            x.ids for x in self._tokenizer.encode_batch([" " * self._byte_level + w for w in words])
        ]
        order, parts = np.argsort(list(map(len, ids)), kind="stable"), []
        with progress("Making word vectors", len(words)) as advance:
            for rows in np.split(order, range(_BATCH, len(order), _BATCH)):
                batch = np.zeros((len(rows), len(ids[rows[-1]])), np.int32)
                for padded, row in zip(batch, rows, strict=True):
                    padded[: len(ids[row])] = np.add(ids[row], 1)
                parts.append(self._pool(batch).numpy())
                advance(len(rows))
        return np.concatenate(parts)[np.argsort(order)]

    @cached_property
    def _pool(self) -> Any:
        transformer = self.encoder.transformer(dropout=0, return_states=True)
        return tf.function(
            lambda ids: masked_mean(transformer([ids])[1][0], ids > 0),
            [tf.TensorSpec([None, None], tf.int32)],
            autograph=False,
        )
