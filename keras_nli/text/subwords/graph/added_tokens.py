"""Finds the ordinary words of a tokenizer's `added_tokens`, in graph operations."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from keras_nli.text.lookup import hash_table
from keras_nli.text.subwords.graph.fragments import (
    BREAK,
    SPACE,
    Fragments,
    Unsupported,
    literal,
    split_at,
)


class AddedTokens(tf.Module):
    """Splits off each added token as one subword. Where two start together, the longer wins.

    Args:
        tokens: Entries of `added_tokens`, keyed by the text to look for.
    """

    def __init__(self, tokens: Mapping[str, dict[str, Any]]) -> None:
        for token in tokens.values():
            if token["single_word"]:
                raise Unsupported(f"the added token '{token['content']}' with single_word set")
        self._pattern = "|".join(map(literal, sorted(tokens, key=len, reverse=True)))
        self._ids = hash_table({text: token["id"] + 1 for text, token in tokens.items()}, 0)
        self._strip_before = [token["id"] + 1 for token in tokens.values() if token["lstrip"]]
        self._strip_after = [token["id"] + 1 for token in tokens.values() if token["rstrip"]]

    def __call__(self, fragments: Fragments) -> Fragments:
        text, parents, places = split_at(fragments.text, self._pattern, BREAK + rb"\0" + BREAK)
        is_token = places % 2 == 1
        new_ids = tf.where(is_token, self._ids.lookup(text), 0)
        text = tf.where(is_token, "", text)
        if self._strip_before:
            text = _strip(text, f"[{SPACE}]+$", tf.roll(new_ids, -1, 0), self._strip_before)
        if self._strip_after:
            text = _strip(text, f"^[{SPACE}]+", tf.roll(new_ids, 1, 0), self._strip_after)
        ids = new_ids + tf.gather(fragments.ids, parents)
        return Fragments(text, tf.gather(fragments.rows, parents), ids)


def _strip(text: tf.Tensor, pattern: str, neighbours: tf.Tensor, ids: list[int]) -> tf.Tensor:
    """Remove the pattern from each fragment whose neighbour has one of those ids."""
    chosen = tf.reduce_any(neighbours[:, None] == tf.constant(ids), 1)
    return tf.where(chosen, tf.strings.regex_replace(text, pattern, ""), text)
