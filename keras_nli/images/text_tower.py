"""Runs a backbone's frozen text tower, whose vectors can be compared with its photos'."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_nli.backend.keras_files import load_keras_file
from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.threading import on_one_thread
from keras_nli.layers.kernels.tracing import tracing_lock
from keras_nli.text import denial
from keras_nli.text.sentence_vectors import POLARITY, VECTOR, SentenceSettings, SentenceVectors
from keras_nli.text.subwords.graph.tokenizer import GraphTokenizer
from keras_nli.text.subwords.tokenizer import SubwordTokenizer
from keras_nli.text.treebank import cut_and_repair

_NETWORK_FILE = "network.keras"


class TextTower:
    """A Keras model from padded subword ids to unit vectors, with its settings."""

    def __init__(self, network: keras.Model, settings: SentenceSettings) -> None:
        self.network, self.settings = network, settings

    def encoder(self, keep: bool, device: str | None = None) -> SentenceVectors:
        spec = tf.TensorSpec(self.network.input.shape, tf.int32)
        return SentenceVectors(self.settings, frozen(self.network, spec, device), keep)

    def save(self, folder: Path) -> None:
        self.settings.save(folder)
        self.network.save(folder / _NETWORK_FILE)

    @classmethod
    def load(cls, folder: Path) -> "TextTower":
        return cls(load_keras_file(folder / _NETWORK_FILE), SentenceSettings.load(folder))


class GraphSentences(tf.Module):
    """Gives what `SentenceVectors` gives, from raw strings, in operations that can be exported."""

    def __init__(self, tower: TextTower) -> None:
        tokenizer = tower.settings.tokenizer
        self._length, self._padding = tokenizer.max_length, tower.settings.padding
        single = SubwordTokenizer(tokenizer.json, self._length, single_texts=True)
        self._tokenize, self._blank_length = GraphTokenizer(single), single.special_token_count
        self._network = tower.network.__call__
        self._variables = [variable.value for variable in tower.network.variables]

    def __call__(self, sentences: tf.Tensor) -> dict[str, tf.Tensor]:
        distinct, places = tf.unique(sentences)
        ids, polarities = on_one_thread(self._read, distinct)
        vectors = self._network(ids) * tf.abs(polarities)[:, None]
        return {VECTOR: tf.gather(vectors, places), POLARITY: tf.gather(polarities, places)}

    def _read(self, sentences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        texts, polarities = read_denials(cut_and_repair(sentences, self._length))
        ids, lengths, _ = self._tokenize(tf.concat([texts, tf.zeros_like(texts)], 0))
        count = tf.size(texts)
        ids = tf.pad(ids[:count], [[0, 0], [0, self._length]])[:, : self._length]
        ids = tf.ensure_shape(tf.where(ids > 0, ids - 1, self._padding), [None, self._length])
        return ids, tf.where(lengths[:count] > self._blank_length, polarities, 0.0)


def read_denials(sentences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`denial.read` for a batch."""

    def has(texts: tf.Tensor, pattern: str) -> tf.Tensor:
        return tf.strings.regex_full_match(texts, f"(?s:.*)(?:{pattern})(?s:.*)")

    denied = sentences
    for pattern, replacement in denial.REWRITES:
        denied = tf.strings.regex_replace(denied, pattern, replacement, replace_global=False)
    is_short = tf.strings.length(sentences) <= denial.MAX_DENIAL_BYTES
    is_simple = is_short & ~has(sentences, denial.COMPLICATION)
    resolved = is_simple & (denied != "") & ~has(denied, denial.DENIAL)
    affirms = ~has(sentences, denial.DENIAL)
    texts = tf.where(affirms, sentences, tf.where(resolved, denied, ""))
    polarities = tf.where(affirms, denial.AFFIRMS, tf.where(resolved, denial.DENIES, 0))
    return texts, tf.cast(polarities, tf.float32)


def frozen(
    network: Callable[[tf.Tensor], tf.Tensor], spec: tf.TensorSpec, device: str | None
) -> Callable[[np.ndarray], np.ndarray]:
    """The network as a function of arrays, which is traced at its first call."""
    function = tf.function(lambda x: network(x), [spec], autograph=False)

    def run(x: np.ndarray) -> np.ndarray:
        if not function.experimental_get_tracing_count():
            with tracing_lock, switch.tracing(forward_only=True, on_cpu=bool(device)):
                function.get_concrete_function()
        with tf.device(device) if device else nullcontext():
            return np.asarray(function(x))

    return run
