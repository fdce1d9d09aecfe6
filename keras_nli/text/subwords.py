"""A pretrained encoder's subword tokenizer, in graph operations: WordPiece or byte-level BPE.

Text that spells a special token, such as `[SEP]`, is tokenized as ordinary text.
"""

from collections.abc import Iterable
from typing import Any

import tensorflow as tf
import tensorflow_text

from keras_nli.text.lookup import table
from keras_nli.text.tokenizer import bounded, lower, split

_SPACE = r"\s\pZ\x{85}"
_BREAK = "\x01"
_WORD_BYTES = 100
_NO_MERGE = 2**31 - 1

# GPT-2 writes each byte as a character: itself if it is printable, or else one from U+0100 on.
_PRINTABLE = {*range(33, 127), *range(161, 173), *range(174, 256)}
_SPELLING = {b: chr(b) for b in _PRINTABLE} | {
    b: chr(256 + i) for i, b in enumerate(sorted(set(range(256)) - _PRINTABLE))
}


class Pieces(tf.Module):
    """Turns sentences into subword ids, with the special tokens that the encoder expects.

    The ids are the tokenizer's own plus 1, so that 0 can be padding.
    """

    def __init__(self, tables: dict[str, Any]) -> None:
        self._marks = tuple(tuple(map(tuple, side)) for side in tables["marks"])
        self._model = _BytePairs(tables) if "merges" in tables else _WordPieces(tables)

    def __call__(self, sentences: tf.Tensor, limit: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return the ids, each row's length, and whether each row was truncated to `limit`.

        `sentences` holds all the premises, followed by all the hypotheses.
        """
        words = self._model.words(bounded(sentences, limit), limit + 1)
        distinct, places = tf.unique(tf.reshape(words, [-1]))
        ids = tf.gather(self._model.pieces(distinct), places)
        ids = _close_gaps(tf.reshape(ids, [tf.shape(words)[0], -1]))
        cut = tf.reduce_any(ids[:, limit:] > 0, 1)

        is_premise = (tf.range(tf.size(sentences)) < tf.size(sentences) // 2)[:, None]
        before, after = (
            tf.where(is_premise, _row(first), _row(second))
            for first, second in zip(*self._marks, strict=True)
        )
        ids = _close_gaps(tf.concat([before, ids[:, :limit], after], 1))
        return ids, tf.math.count_nonzero(ids, 1, dtype=tf.int32), cut


def spell(tables: dict[str, Any], ids: Iterable[int]) -> list[str]:
    """Convert subword ids back to readable strings, leaving out padding."""
    names = {i + 1: piece for piece, i in tables["ids"].items()}
    pieces = [names[i] for i in ids if i]
    if "merges" not in tables:
        return pieces
    byte_of = {character: b for b, character in _SPELLING.items()}
    return [bytes(map(byte_of.__getitem__, p)).decode(errors="replace").strip() for p in pieces]


def _row(marks: tuple[int, ...]) -> list[int]:
    return [marks[0] + 1 if marks else 0]


def _close_gaps(ids: tf.Tensor) -> tf.Tensor:
    """Move each row's zeros to its end."""
    places = tf.where(ids > 0)
    columns = tf.gather_nd(tf.cumsum(tf.cast(ids > 0, tf.int64), 1), places)
    shape = [tf.shape(ids, tf.int64)[0], tf.maximum(tf.reduce_max(columns), 1)]
    closed = tf.scatter_nd(
        tf.stack([places[:, 0], columns - 1], 1), tf.gather_nd(ids, places), shape
    )
    return tf.ensure_shape(closed, [None, None])


class _WordPieces(tf.Module):
    def __init__(self, tables: dict[str, Any]) -> None:
        self._lower, self._strip = tables["lower"], tables["strip_accents"]
        chinese = r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2FA1F}"
        self._alone = rf"[!-/:-@\[-`{{-~\pP{chinese if tables['split_chinese'] else ''}]"
        ids = tf.constant(list(tables["ids"].values()), tf.int64)
        initializer = tf.lookup.KeyValueTensorInitializer(list(tables["ids"]), ids)
        self._ids = tf.lookup.StaticHashTable(initializer, -1)
        self._unknown = tables["unknown"]

    def words(self, text: tf.Tensor, limit: int) -> tf.Tensor:
        text = tf.strings.regex_replace(text, rf"[{_SPACE}]", " ")
        text = tf.strings.regex_replace(text, r"[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]", "")
        if self._strip:
            text = tf.strings.regex_replace(
                tensorflow_text.normalize_utf8(text, "NFD"), r"\p{Mn}", ""
            )
        text = tf.strings.regex_replace(lower(text) if self._lower else text, self._alone, r" \0 ")
        return split(text, "", limit)[:, :limit]

    def pieces(self, words: tf.Tensor) -> tf.Tensor:
        tokenizer = tensorflow_text.WordpieceTokenizer(
            self._ids, token_out_type=tf.string, unknown_token=self._unknown
        )
        ids = self._ids.lookup(tokenizer.tokenize(words).to_tensor(""))
        return tf.where((words != "")[:, None], tf.cast(ids, tf.int32) + 1, 0)


class _BytePairs(tf.Module):
    def __init__(self, tables: dict[str, Any]) -> None:
        ids = {piece: i + 1 for piece, i in tables["ids"].items()}
        self._base, self._prefix = max(ids.values()) + 1, " " * tables["prefix_space"]
        merges = [merge.split(" ") for merge in tables["merges"]]
        ranks = {ids[a] * self._base + ids[b]: rank for rank, (a, b) in enumerate(merges)}
        self._ranks = table(ranks, _NO_MERGE, tf.int64)
        self._merged = tf.constant([ids[a + b] for a, b in merges] + [0])
        self._bytes = tf.constant([ids.get(_SPELLING[b], 0) for b in range(256)])

    def words(self, text: tf.Tensor, limit: int) -> tf.Tensor:
        word = rf"'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^{_SPACE}\pL\pN]+|[{_SPACE}]"
        text = tf.strings.regex_replace(text, _BREAK, " ")
        if self._prefix:
            text = tf.strings.regex_replace(text, "^ ?", self._prefix, replace_global=False)
        return split(tf.strings.regex_replace(text, word, r"\0" + _BREAK), _BREAK, limit)[:, :limit]

    def pieces(self, words: tf.Tensor) -> tf.Tensor:
        """Apply BPE to all words at once, merging each one's lowest-ranked pair repeatedly."""
        lengths = tf.minimum(tf.strings.length(words), _WORD_BYTES)
        position = tf.range(tf.maximum(tf.reduce_max(lengths), 1))
        raw = tf.io.decode_raw(words, tf.uint8, fixed_length=_WORD_BYTES)[:, : tf.size(position)]
        ids = tf.where(
            position < lengths[:, None], tf.gather(self._bytes, tf.cast(raw, tf.int32)), 0
        )

        def merge(ids: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            following = tf.pad(ids[:, 1:], [[0, 0], [0, 1]])
            ranks = self._ranks.lookup(
                tf.cast(ids, tf.int64) * self._base + tf.cast(following, tf.int64)
            )
            best, at = tf.reduce_min(ranks, 1), tf.argmin(ranks, 1, tf.int32)[:, None]
            merged = tf.gather(self._merged, tf.minimum(best, tf.size(self._merged, tf.int64) - 1))
            changed = tf.where(position == at, merged[:, None], following)
            due = (best != _NO_MERGE)[:, None]
            return tf.where(due & (position >= at), changed, ids), tf.reduce_any(due)

        shapes = (tf.TensorShape([None, None]), tf.TensorShape([]))
        return tf.while_loop(lambda _, more: more, merge, (ids, tf.constant(True)), shapes)[0]
