"""Counts words and characters, and maps them to ids inside the graph."""

from collections import Counter
from collections.abc import Iterable, Sequence

import tensorflow as tf

from keras_nli.text.features import RESERVED, WORD_LENGTH
from keras_nli.text.lookup import hash_table
from keras_nli.text.treebank import lower, tokenize

PAD, UNKNOWN, START, END, NODE = range(len(RESERVED))
CHARACTER_IDS = 100

# The most tokens in a padded chunk. A larger `max_tokens` therefore means fewer rows in each.
_CHUNK_TOKENS = 4096 * 256


def count_words(sentences: Sequence[str], max_tokens: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    size = _CHUNK_TOKENS // max(max_tokens, 256)
    for start in range(0, len(sentences), size):
        tokens, _ = tokenize(tf.constant(sentences[start : start + size]), max_tokens)
        words, _, times = tf.unique_with_counts(tf.reshape(tokens, [-1]))
        counts.update(
            dict(zip(map(bytes.decode, words.numpy()), times.numpy().tolist(), strict=True))
        )
    del counts[""]
    return counts


def commonest_characters(words: Iterable[tuple[str, int]]) -> list[str]:
    counts: Counter[str] = Counter()
    for word, times in words:
        for character in word:
            counts[character] += times
    return [character for character, _ in counts.most_common(CHARACTER_IDS - 2)]


class Vocabulary(tf.Module):
    """Word ids. A word that is unknown as written is tried in lower case."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ids = hash_table({word: i for i, word in enumerate(words)}, UNKNOWN)

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        ids = self._ids.lookup(words)
        return tf.where(ids == UNKNOWN, self._ids.lookup(lower(words)), ids)


class Alphabet(tf.Module):
    """Character ids, `[words, WORD_LENGTH]`."""

    def __init__(self, characters: Sequence[str]) -> None:
        ids = {ord(character): i for i, character in enumerate(characters, 2)}
        self._ids = hash_table({0: PAD, **ids}, UNKNOWN, tf.int64)

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        # In UTF-32 every character is one int32, so a word pads and cuts as plain bytes.
        wide = tf.strings.unicode_transcode(words, "UTF-8", "UTF-32-BE")
        points = tf.io.decode_raw(wide, tf.uint8, fixed_length=4 * WORD_LENGTH)
        points = tf.reshape(tf.cast(points, tf.int64), [-1, WORD_LENGTH, 4])
        points = tf.reduce_sum(points * [1 << 24, 1 << 16, 1 << 8, 1], axis=2)
        return tf.cast(self._ids.lookup(points), tf.int32)
