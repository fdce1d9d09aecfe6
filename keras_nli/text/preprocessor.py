"""Turns raw sentences into a model's inputs, with graph operations only.

Training, prediction and a SavedModel all compute the features of words here, so they cannot drift
apart. Only a SavedModel computes subwords here; the others use the `tokenizers` library.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import tensorflow as tf

from keras_nli.errors import UserError
from keras_nli.text import trees
from keras_nli.text.antonyms import Antonyms
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import PARSED, SIDES, SUBWORDS, TAGGED, max_bytes
from keras_nli.text.parser import Parser
from keras_nli.text.subwords.graph.legacy import LegacyTokenizer
from keras_nli.text.subwords.graph.tokenizer import GraphTokenizer
from keras_nli.text.subwords.tokenizer import SubwordTokenizer
from keras_nli.text.tagger import Tagger
from keras_nli.text.treebank import lower, stem, tokenize
from keras_nli.text.vocabulary import END, START, Alphabet, Vocabulary


class Padded(NamedTuple):
    values: tf.Tensor
    lengths: tf.Tensor


class Preprocessor(tf.Module):
    """Computes the named `features` of premises and hypotheses.

    Raises:
        UserError: The features include subwords, and the graph cannot reproduce their tokenizer.
    """

    def __init__(self, assets: TextAssets, features: Sequence[str]) -> None:
        self.features, self.max_tokens = tuple(features), assets.max_tokens
        self.reads_words = bool(set(features) - {SUBWORDS})
        self.reads_trees = bool(PARSED & set(features))
        # Lookup tables belong outside any function that is being traced.
        with tf.init_scope():
            if self.reads_words:
                self.vocabulary = Vocabulary(assets.words)
            if "characters" in features:
                self.alphabet = Alphabet(assets.characters)
            if TAGGED & set(features):
                self.tagger = Tagger(assets.tagger)
            if self.reads_trees:
                tags = assets.tagger["tags"] if assets.tagger else []
                self.parser = Parser(assets.parser or [], self.tagger, tags)
            if "antonym" in features and assets.antonyms:
                self.antonyms = Antonyms(assets.antonyms)
            if SUBWORDS in features:
                self.subword_tokenizer = _subword_tokenizer(assets)

    def __call__(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs, _ = self.with_lengths(premise, hypothesis)
        return {name: padded.values for name, padded in inputs.items()}

    def with_lengths(
        self, premise: tf.Tensor, hypothesis: tf.Tensor, *parses: tf.Tensor
    ) -> tuple[dict[str, Padded], tf.Tensor]:
        """Return each input with its rows' lengths, and whether each pair was truncated.

        `parses`, from `trees.given_gaps`, replace the parser's tree wherever the given parse has as
        many words as the sentence has tokens.
        """
        sentences = tf.concat([premise, hypothesis], 0)
        computed, truncated = {}, []
        if self.reads_words:
            words = _WordFeatures(self, sentences, parses)
            computed = {name: getattr(words, name)() for name in self.features if name != SUBWORDS}
            truncated.append(words.truncated)
        if SUBWORDS in self.features:
            ids, lengths, cut = self.subword_tokenizer(sentences)
            computed[SUBWORDS] = Padded(ids, lengths)
            truncated.append(cut)

        inputs = {}
        for feature in self.features:
            values, lengths = computed[feature]
            for side, x, n in zip(SIDES, tf.split(values, 2), tf.split(lengths, 2), strict=True):
                inputs[f"{side}_{feature}"] = Padded(x[:, : tf.maximum(tf.reduce_max(n), 1)], n)
        return inputs, tf.reduce_any(tf.split(tf.reduce_any(truncated, 0), 2), 0)


def _subword_tokenizer(assets: TextAssets) -> GraphTokenizer | LegacyTokenizer:
    if isinstance(assets.tokenizer, SubwordTokenizer):
        return GraphTokenizer(assets.tokenizer)
    if not assets.tokenizer:
        raise UserError("This model reads subwords, but its run has no tokenizer.json.")
    return LegacyTokenizer(assets.tokenizer.description, assets.max_tokens)


class _WordFeatures:
    """A batch's premises followed by its hypotheses, with a method that computes each feature."""

    def __init__(
        self, preprocessor: Preprocessor, sentences: tf.Tensor, parses: Sequence[tf.Tensor]
    ) -> None:
        self.preprocessor, self.parses = preprocessor, parses
        limit = preprocessor.max_tokens
        self.tokens, lengths = tokenize(sentences, limit)
        self.lengths = tf.minimum(lengths, limit)
        self.truncated = (lengths > limit) | (tf.strings.length(sentences) > max_bytes(limit))
        # Most features depend on the word alone, so they are computed once for each distinct word.
        self.distinct, places = tf.unique(tf.reshape(self.tokens, [-1]))
        self.places = tf.reshape(places, tf.shape(self.tokens))

    def words(self) -> Padded:
        return self._per_word(self.preprocessor.vocabulary)

    def marked_words(self) -> Padded:
        ids = tf.pad(self.words().values, [[0, 0], [1, 1]])
        position = tf.range(tf.shape(ids)[1])
        ids = tf.where(position == self.lengths[:, None] + 1, END, ids)
        return Padded(tf.where(position == 0, START, ids), self.lengths + 2)

    def hashes(self) -> Padded:
        def number(words: tf.Tensor) -> tf.Tensor:
            buckets = tf.strings.to_hash_bucket_fast(lower(words), 2**31 - 2)
            return tf.where(words == "", 0, tf.cast(buckets, tf.int32) + 1)

        return self._per_word(number)

    def characters(self) -> Padded:
        return self._per_word(self.preprocessor.alphabet)

    def tags(self) -> Padded:
        return self._per_word(self.preprocessor.tagger)

    def word_classes(self) -> Padded:
        return self._per_word(self.preprocessor.tagger.classes)

    def exact_match(self) -> Padded:
        _, ids = tf.unique(self._stems)
        a, b = tf.split(tf.gather(ids, self.places), 2)
        return self._flags(a[:, :, None] == b[:, None, :])

    def antonym(self) -> Padded:
        return self._flags(
            self.preprocessor.antonyms(*tf.split(tf.gather(self._stems, self.places), 2))
        )

    def tree(self) -> Padded:
        return self._nodes(self._gaps)

    def transitions(self) -> Padded:
        return Padded(trees.transitions(self._gaps, self.lengths), self._node_counts)

    def governors(self) -> Padded:
        classes = self.word_classes().values
        return Padded(trees.governors(self._gaps, self.lengths, classes), self.lengths)

    def balanced_tree(self) -> Padded:
        return self._nodes(trees.balanced_gaps(self.places))

    def _nodes(self, scores: tf.Tensor) -> Padded:
        return Padded(
            trees.build_trees(self.words().values, scores, self.lengths), self._node_counts
        )

    @property
    def _node_counts(self) -> tf.Tensor:
        return tf.maximum(2 * self.lengths - 1, 0)

    @cached_property
    def _gaps(self) -> tf.Tensor:
        scores = self.preprocessor.parser(self.tokens, self.lengths)
        if not self.parses:
            return scores
        (given, words), width = self.parses, tf.shape(scores)[1]
        given = tf.pad(given, [[0, 0], [0, width]])[:, :width]
        return tf.where((words == self.lengths)[:, None], given, scores)

    @cached_property
    def _stems(self) -> tf.Tensor:
        return stem(self.distinct)

    def _per_word(self, function: Callable[[tf.Tensor], tf.Tensor]) -> Padded:
        return Padded(tf.gather(function(self.distinct), self.places), self.lengths)

    def _flags(self, related: tf.Tensor) -> Padded:
        flags = tf.concat([tf.reduce_any(related, 2), tf.reduce_any(related, 1)], 0)
        return Padded(tf.cast(flags & (self.tokens != ""), tf.int32), self.lengths)
