"""Holds a batch of sentences as one flat list of fragments, while the graph splits them up."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

# Unicode's white space, as the inside of a character class. TensorFlow's `\s` is ASCII only.
SPACE = r"\t-\r\x{85}\pZ"
# Marks where to split. No valid UTF-8 holds this byte, so no sentence can.
BREAK = b"\xff"


class Unsupported(Exception):
    """The tokenizer has a step that the graph cannot reproduce. The message names it."""


class Fragments(NamedTuple):
    """Parts of sentences, in reading order. Nothing is padded, so a long one costs no others.

    Attributes:
        text: Each fragment's text. It is empty for an added token.
        rows: The sentence that each comes from.
        ids: The id of an added token, or 0 for text that is still to be tokenized.
    """

    text: tf.Tensor
    rows: tf.Tensor
    ids: tf.Tensor

    @classmethod
    def of(cls, sentences: tf.Tensor) -> "Fragments":
        rows = tf.range(tf.size(sentences))
        return cls(sentences, rows, tf.zeros_like(rows))

    def map(self, function: Callable[[tf.Tensor], tf.Tensor]) -> "Fragments":
        return Fragments(function(self.text), self.rows, self.ids)

    def replace(self, pattern: str, rewrite: str) -> "Fragments":
        return self.map(lambda text: tf.strings.regex_replace(text, pattern, rewrite))

    def split(self, pattern: str, rewrite: bytes = BREAK) -> "Fragments":
        """Rewrite each match, split at every `BREAK` in the result, and drop what is empty."""
        text, parents, _ = split_at(self.text, pattern, rewrite)
        rows, ids = tf.gather(self.rows, parents), tf.gather(self.ids, parents)
        kept = tf.where((text != "") | (ids > 0))[:, 0]
        return Fragments(tf.gather(text, kept), tf.gather(rows, kept), tf.gather(ids, kept))


def split_at(
    text: tf.Tensor, pattern: str, rewrite: bytes
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Rewrite each match, and split at every `BREAK`.

    Returns:
        The parts, empty ones included; the string that each comes from; and its place there.
    """
    marked = tf.strings.regex_replace(text, pattern, rewrite)
    places, parts, _ = tf.raw_ops.StringSplitV2(input=marked, sep=BREAK)
    places = tf.cast(places, tf.int32)
    return parts, places[:, 0], places[:, 1]


def literal(text: str) -> str:
    """A regular expression that matches exactly that text."""
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)


def owners(lengths: tf.Tensor) -> tf.Tensor:
    """For runs of those lengths laid end to end, the run that each item belongs to."""
    return tf.searchsorted(tf.cumsum(lengths), tf.range(tf.reduce_sum(lengths)), side="right")
