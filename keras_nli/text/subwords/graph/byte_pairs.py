"""Byte-level BPE, RoBERTa's way to split a word into subwords, in graph operations."""

from typing import Any

import numpy as np
import tensorflow as tf

from keras_nli.text.lookup import hash_table
from keras_nli.text.subwords.graph.fragments import Unsupported, owners
from keras_nli.text.subwords.spelling import BYTE_CHARACTERS

_UNSUPPORTED_OPTIONS = (
    "dropout",
    "continuing_subword_prefix",
    "end_of_word_suffix",
    "byte_fallback",
    "ignore_merges",
)
_BYTES_OF_UTF8 = [*range(0xC0), *range(0xC2, 0xF5)]


class BytePairs(tf.Module):
    """Starts from each word's bytes, and repeatedly merges the pair with the lowest rank.

    Args:
        model: The `model` of a tokenizer.json.
    """

    def __init__(self, model: dict[str, Any]) -> None:
        for option in _UNSUPPORTED_OPTIONS:
            if model.get(option):
                raise Unsupported(f"BPE with {option}")
        ids = {subword: i + 1 for subword, i in model["vocab"].items()}
        self._byte_ids = np.array([ids.get(BYTE_CHARACTERS[b], 0) for b in range(256)], np.int32)
        if model.get("unk_token") and not self._byte_ids[_BYTES_OF_UTF8].all():
            raise Unsupported("BPE with an unknown token for some bytes")

        merges = [m.split(" ") if isinstance(m, str) else m for m in model["merges"]]
        self._base, self._no_merge = max(ids.values()) + 1, len(merges)
        ranks = {ids[a] * self._base + ids[b]: rank for rank, (a, b) in enumerate(merges)}
        self._ranks = hash_table(ranks, self._no_merge, tf.int64)
        self._merged_ids = np.array([*(ids[a + b] for a, b in merges), 0], np.int32)

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The ids of all the words' subwords in order, and the word that each comes from."""
        all_bytes = tf.io.decode_raw(tf.strings.reduce_join(words), tf.uint8)
        ids = tf.gather(self._byte_ids, tf.cast(all_bytes, tf.int32))
        known = tf.where(ids > 0)[:, 0]
        ids, word_of = tf.gather(ids, known), tf.gather(owners(tf.strings.length(words)), known)
        merged_ids = tf.constant(self._merged_ids)

        def merge(ids: tf.Tensor, word_of: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, ...]:
            """In every word at once, merge each occurrence of its lowest-ranked pair."""
            following = tf.where(word_of == _next(word_of), _next(ids), 0)
            keys = tf.cast(ids, tf.int64) * self._base + tf.cast(following, tf.int64)
            ranks = self._ranks.lookup(keys)
            lowest = tf.math.unsorted_segment_min(ranks, word_of, tf.size(words))
            due = (ranks == tf.gather(lowest, word_of)) & (ranks < self._no_merge)
            # Occurrences overlap in a run such as "aaa". There, every other one is merged.
            run_starts = ~(due & _previous(due))
            run = tf.cumsum(tf.cast(run_starts, tf.int32)) - 1
            start = tf.gather(tf.cast(tf.where(run_starts)[:, 0], tf.int32), run)
            due &= (tf.range(tf.size(ids)) - start) % 2 == 0

            ids = tf.where(due, tf.gather(merged_ids, ranks), ids)
            kept = tf.where(~_previous(due))[:, 0]
            return tf.gather(ids, kept), tf.gather(word_of, kept), tf.reduce_any(due)

        ids, word_of, _ = tf.while_loop(
            lambda ids, word_of, changed: changed,
            merge,
            (ids, word_of, tf.constant(True)),
            (tf.TensorShape([None]), tf.TensorShape([None]), tf.TensorShape([])),
        )
        return ids, word_of


def _next(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[0, 1]])[1:]


def _previous(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[1, 0]])[:-1]
