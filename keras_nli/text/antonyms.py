"""Looks up antonyms inside the graph. They are WordNet 3.0's, whose notice is WORDNET_LICENSE."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf

from keras_nli.text.lookup import hash_table
from keras_nli.text.treebank import stem


def antonym_stems() -> list[list[str]]:
    """The shipped pairs of opposites, as stems."""
    text = gzip.decompress(Path(__file__).with_name("antonyms.tsv.gz").read_bytes()).decode()
    stems = stem(tf.constant([line.split("\t") for line in text.splitlines()])).numpy()
    return [list(pair) for pair in sorted({(a.decode(), b.decode()) for a, b in stems if a != b})]


class Antonyms(tf.Module):
    """Finds which stems of one sentence are antonyms of which stems of another."""

    def __init__(self, pairs: Sequence[Sequence[str]]) -> None:
        ids = {word: i for i, word in enumerate(sorted({w for pair in pairs for w in pair}), 1)}
        self._base = len(ids) + 1
        keys = [ids[x] * self._base + ids[y] for a, b in pairs for x, y in [(a, b), (b, a)]]
        self._ids, self._pairs = hash_table(ids, 0), hash_table(dict.fromkeys(keys, 1), 0, tf.int64)

    def __call__(self, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        """`[batch, a]` and `[batch, b]` stems to `[batch, a, b]` booleans."""
        a, b = (tf.cast(self._ids.lookup(stems), tf.int64) for stems in (a, b))
        return self._pairs.lookup(a[:, :, None] * self._base + b[:, None, :]) > 0
