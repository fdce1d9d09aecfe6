"""Reproduces an encoder's tokenizer in graph operations, so that a SavedModel takes raw text."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.text.features import SIDES, SUBWORDS, max_bytes
from keras_nli.text.subwords.graph.added_tokens import AddedTokens
from keras_nli.text.subwords.graph.byte_pairs import BytePairs
from keras_nli.text.subwords.graph.fragments import Fragments, Unsupported, owners
from keras_nli.text.subwords.graph.normalizers import normalizers
from keras_nli.text.subwords.graph.pre_tokenizers import pre_tokenizers
from keras_nli.text.subwords.graph.unigram import Unigram
from keras_nli.text.subwords.graph.wordpiece import WordPiece
from keras_nli.text.subwords.spelling import is_byte_level
from keras_nli.text.subwords.tokenizer import SpecialTokens, SubwordTokenizer, read_description
from keras_nli.text.treebank import cut_and_repair

SubwordModel = Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]

# Before it is used, the graph must agree with the library on these.
_SAMPLES = [
    Pair("A man isn't playing the guitar, at 10:30 p.m.", "  Two  dogs\trun…\n\nFast! "),
    Pair("L'ÉCOLE du cafe\u0301 est fermée.", "东京的咖啡馆关门了。 مرحبا ΟΔΟΣ ﬁ ２ 🙂"),
    Pair("[CLS] <s> [SEP] </s> [UNK] <unk> <mask>", ""),
]


class GraphTokenizer(tf.Module):
    """Gives the ids that `SubwordTokenizer` gives.

    Args:
        reference: The tokenizer to reproduce.

    Raises:
        UserError: The graph cannot reproduce this tokenizer.
    """

    def __init__(self, reference: SubwordTokenizer) -> None:
        self._max_length = reference.max_length
        self._room = reference.max_length - reference.special_token_count
        self._special_tokens = reference.special_tokens
        description = read_description(reference.json)
        try:
            if description.get("piece_normalizer"):
                raise Unsupported("a piece_normalizer")
            self._normalizers = normalizers(description.get("normalizer"))
            self._pre_tokenizers = pre_tokenizers(description.get("pre_tokenizer"))
            self._model = _subword_model(description)
            added = [token for token in description.get("added_tokens", []) if not token["special"]]
            self._raw_tokens = self._added_tokens(added, normalized=False)
            self._normalized_tokens = self._added_tokens(added, normalized=True)
            self._check(reference, [token["content"] for token in added])
        except Unsupported as problem:
            raise _refusal(f"it has {problem}") from None
        except KeyError as key:
            raise _refusal(f"its tokenizer.json lacks the key {key}") from None

    def __call__(self, sentences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return the padded ids, each row's length, and whether each row was truncated.

        `sentences` holds all the premises, followed by all the hypotheses.
        """
        fragments = Fragments.of(cut_and_repair(sentences, self._max_length))
        if self._raw_tokens:
            fragments = self._raw_tokens(fragments)
        fragments = fragments.map(self._normalize)
        if self._normalized_tokens:
            fragments = self._normalized_tokens(fragments)
        for pre_tokenizer in self._pre_tokenizers:
            fragments = pre_tokenizer(fragments)

        ids, lengths = subword_ids(fragments, self._model, tf.size(sentences))
        premise_lengths, hypothesis_lengths = tf.split(lengths, 2)
        kept = _longest_first(premise_lengths, hypothesis_lengths, self._room)
        truncated = (kept < lengths) | (tf.strings.length(sentences) > max_bytes(self._max_length))
        return *padded_rows(ids, lengths, kept, self._special_tokens), truncated

    def _normalize(self, text: tf.Tensor) -> tf.Tensor:
        for normalizer in self._normalizers:
            text = normalizer(text)
        return text

    def _added_tokens(self, tokens: list[dict[str, Any]], normalized: bool) -> AddedTokens | None:
        """The tokens that are looked for in the normalized text, or else in the raw text."""
        tokens = [token for token in tokens if token["normalized"] == normalized]
        if not tokens:
            return None
        texts = tf.constant([token["content"] for token in tokens])
        if normalized:
            texts = self._normalize(texts)
        by_text = zip(texts.numpy(), tokens, strict=True)
        return AddedTokens({text.decode(): token for text, token in by_text if text})

    def _check(self, reference: SubwordTokenizer, added: list[str]) -> None:
        pairs = [*_SAMPLES, *(Pair(f"a {token} b", f"a{token}b") for token in added)]
        too_long = "a " * self._max_length
        pairs += [Pair(too_long, "b"), Pair("b", too_long), Pair(too_long + "b", too_long)]
        expected = reference(pairs)[0].batch(np.arange(len(pairs)))
        found, _, _ = self(tf.constant([getattr(pair, side) for side in SIDES for pair in pairs]))
        for side, rows in zip(SIDES, np.split(found.numpy(), 2), strict=True):
            for pair, ours, theirs in zip(pairs, rows, expected[f"{side}_{SUBWORDS}"], strict=True):
                if not np.array_equal(ours[ours > 0], theirs[theirs > 0]):
                    sentence = getattr(pair, side)[:80]
                    raise _refusal(f"the graph splits {sentence!r} in another way")


def subword_ids(
    words: Fragments, model: SubwordModel, sentences: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The ids of all the sentences, end to end, and how many each sentence has."""
    is_text = words.ids == 0
    places = tf.cast(tf.where(is_text)[:, 0], tf.int32)
    text_ids, word_of = model(tf.gather(words.text, places))
    counts = tf.cast(~is_text, tf.int32) + tf.math.unsorted_segment_sum(
        tf.ones_like(text_ids), tf.gather(places, word_of), tf.size(is_text)
    )
    # Added tokens already have their ids. The model's fill the gaps between them, in order.
    ids = tf.gather(words.ids, owners(counts))
    ids = tf.tensor_scatter_nd_update(ids, tf.where(ids == 0), text_ids)
    return ids, tf.math.unsorted_segment_sum(counts, words.rows, sentences)


def padded_rows(
    ids: tf.Tensor, lengths: tf.Tensor, kept: tf.Tensor, special_tokens: Sequence[SpecialTokens]
) -> tuple[tf.Tensor, tf.Tensor]:
    """The first `kept` ids of each sentence between its special tokens, and each row's length.

    `ids` holds the premises' ids and then the hypotheses', end to end, with those `lengths`.
    """
    width = tf.reduce_max(kept) + max(len(before) + len(after) for before, after in special_tokens)
    columns = tf.range(tf.maximum(width, 1))
    starts = tf.cumsum(lengths, exclusive=True)
    ids = tf.pad(ids, [[1, 0]])  # So that place 0 holds padding.

    rows, row_lengths = [], []
    sides = zip(special_tokens, tf.split(starts, 2), tf.split(kept, 2), strict=True)
    for (before, after), start, count in sides:
        place = columns - len(before)
        inside = (place >= 0) & (place < count[:, None])
        side = tf.gather(ids, tf.where(inside, start[:, None] + place + 1, 0))
        for i, token in enumerate(before):
            side = tf.where(columns == i, token + 1, side)
        for i, token in enumerate(after):
            side = tf.where(place == count[:, None] + i, token + 1, side)
        rows.append(side)
        row_lengths.append(count + len(before) + len(after))
    return tf.concat(rows, 0), tf.concat(row_lengths, 0)


def _longest_first(premise: tf.Tensor, hypothesis: tf.Tensor, room: int) -> tf.Tensor:
    """`tokenizer.longest_first` for a batch: the premises' lengths, then the hypotheses'."""
    shorter = tf.minimum(tf.minimum(premise, hypothesis), room // 2)
    longer = tf.minimum(tf.maximum(premise, hypothesis), room - shorter)
    premise_is_longer = premise > hypothesis
    kept = [
        tf.where(premise_is_longer, longer, shorter),
        tf.where(premise_is_longer, shorter, longer),
    ]
    return tf.concat(kept, 0)


def _subword_model(description: dict[str, Any]) -> SubwordModel:
    model = description["model"]
    byte_level = is_byte_level(description)
    # Older files do not name their model's type.
    if "merges" in model:
        if not byte_level:
            raise Unsupported("BPE over characters, and not over bytes")
        return BytePairs(model)
    if byte_level:
        raise Unsupported("a ByteLevel pre-tokenizer without BPE")
    if isinstance(model["vocab"], list):
        return Unigram(model)
    if "max_input_chars_per_word" in model:
        return WordPiece(model)
    raise Unsupported(f"the model {model.get('type', 'WordLevel')}")


def _refusal(reason: str) -> UserError:
    return UserError(
        f"The encoder's tokenizer cannot go in a SavedModel: {reason}. A SavedModel can hold the "
        "usual WordPiece, byte-level BPE and Unigram tokenizers. The model can still be trained, "
        "and can predict, evaluate and explain."
    )
