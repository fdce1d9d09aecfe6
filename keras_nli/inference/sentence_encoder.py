"""Turns texts into unit vectors with a pretrained sentence encoder, in either runtime."""

import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.encoders.config import Config
from keras_nli.encoders.sentence_files import SentenceFiles
from keras_nli.inference.onnx_scorer import run_in_batches
from keras_nli.inference.runtimes import converted, prefers_onnx
from keras_nli.inference.scorer import BATCH_SIZE
from keras_nli.onnx.sessions import Arrays, Graph
from keras_nli.storage import hub
from keras_nli.text.coverage import SubwordVocabulary
from keras_nli.text.subwords.tokenizer import SubwordTokenizer

# Sentence encoders are trained on short texts. At most this much of a longer one is read.
_MAX_SUBWORDS = 256
_LETTERS_OR_DIGITS = re.compile(r"[^\W_]+")
_CHARACTERS_CHECKED = 1000
_GRAPH = "vectors.onnx"


class SentenceEncoder:
    """An encoder's last states, pooled as its Sentence Transformers files say, or else averaged.

    Args:
        source: `hf://OWNER/NAME` or a folder.
        runtime: As for `load`.
    """

    def __init__(self, source: str, runtime: str = "auto") -> None:
        self._source, positions = source, Config(source).size("max_position_embeddings")
        files = SentenceFiles.read(source)
        tokenizer = files.assets(source, min(_MAX_SUBWORDS, positions)).tokenizer
        assert isinstance(tokenizer, SubwordTokenizer)
        self._tokenizer, self._vocabulary = tokenizer, SubwordVocabulary(tokenizer)
        self._graph = self._open([*hub.identity(source), asdict(files)], runtime)

    def encode(self, texts: list[str]) -> np.ndarray:
        """One vector for each text, `[texts, width]`: all zeros for one that it cannot read."""
        subwords, _ = self._tokenizer([Pair(text, "") for text in texts or [""]])
        vectors = run_in_batches(self._graph, subwords, BATCH_SIZE)["vectors"][: len(texts)]
        return vectors * np.array(list(map(self._can_read, texts)), bool)[:, None]

    def _open(self, identity: list[Any], runtime: str) -> Callable[[Arrays], Arrays]:
        def write(network: Any, folder: Path) -> None:
            network.write(folder / _GRAPH, self._tokenizer)

        if prefers_onnx(runtime) and (
            folder := converted(self._source, identity, runtime, self._open_in_keras, write)
        ):
            return Graph(folder / _GRAPH)
        return self._open_in_keras()

    def _open_in_keras(self) -> Callable[[Arrays], Arrays]:
        from keras_nli.inference.keras_sentences import KerasSentences

        return KerasSentences(self._source)

    def _can_read(self, text: str) -> bool:
        """Whether the text has words, and the vocabulary covers the script of most of its letters.

        Other texts would all get much the same vector. The bar is four letters in five, since a
        Thai or Chinese text may well name a product in Latin ones.
        """
        words = _LETTERS_OR_DIGITS.findall(text.lstrip()[:_CHARACTERS_CHECKED])
        unreadable = filter(self._vocabulary.unreadable_script, words)
        return 5 * sum(map(len, unreadable)) < sum(map(len, words))
