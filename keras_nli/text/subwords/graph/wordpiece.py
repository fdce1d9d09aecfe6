"""WordPiece, BERT's way to split a word into subwords, in graph operations."""

from typing import Any

import tensorflow as tf
import tensorflow_text

from keras_nli.text.subwords.graph.fragments import owners


class WordPiece(tf.Module):
    """Splits each word greedily into the longest subwords of the vocabulary.

    Args:
        model: The `model` of a tokenizer.json.
    """

    def __init__(self, model: dict[str, Any]) -> None:
        vocabulary = model["vocab"]
        ids = tf.constant(list(vocabulary.values()), tf.int64)
        initializer = tf.lookup.KeyValueTensorInitializer(list(vocabulary), ids)
        self._ids = tf.lookup.StaticHashTable(initializer, -1)
        self._unknown, self._prefix = model["unk_token"], model["continuing_subword_prefix"]
        self._max_characters = model["max_input_chars_per_word"]

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The ids of all the words' subwords in order, and the word that each comes from."""
        too_long = tf.strings.length(words, unit="UTF8_CHAR") > self._max_characters
        tokenizer = tensorflow_text.WordpieceTokenizer(
            self._ids,
            suffix_indicator=self._prefix,
            max_bytes_per_word=4 * self._max_characters,
            token_out_type=tf.string,
            unknown_token=self._unknown,
        )
        subwords = tokenizer.tokenize(tf.where(too_long, self._unknown, words))
        ids = tf.cast(self._ids.lookup(subwords.values), tf.int32) + 1
        return ids, owners(tf.cast(subwords.row_lengths(), tf.int32))
