"""Turns raw sentences into a model's inputs, identically in training, prediction and serving."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import tensorflow as tf

from keras_nli.text import trees
from keras_nli.text.antonyms import Antonyms
from keras_nli.text.features import PARSED, SIDES, TAGGED
from keras_nli.text.parser import Parser
from keras_nli.text.subwords import Pieces
from keras_nli.text.tables import Tables
from keras_nli.text.tagger import Tagger
from keras_nli.text.tokenizer import lower, stem, tokenize
from keras_nli.text.vocabulary import END, START, Alphabet, Vocabulary

SENTENCES = tf.TensorSpec([None], tf.string)


class Padded(NamedTuple):
    values: tf.Tensor
    lengths: tf.Tensor


class Preprocessor(tf.Module):
    """Computes the named `features` of premises and hypotheses, with graph operations only."""

    def __init__(self, tables: Tables, features: Sequence[str]) -> None:
        self.features, self.max_tokens = tuple(features), tables.max_tokens
        self.vocabulary = Vocabulary(tables.words)
        if "characters" in features:
            self.alphabet = Alphabet(tables.characters)
        if TAGGED & set(features):
            self.tagger = Tagger(tables.tagger)
        self.reads_trees = bool(PARSED & set(features))
        if self.reads_trees:
            tags = tables.tagger["tags"] if tables.tagger else []
            self.parser = Parser(tables.parser or [], self.tagger, tags)
        if "antonym" in features and tables.antonyms:
            self.antonyms = Antonyms(tables.antonyms)
        if "pieces" in features and tables.pieces:
            self.pieces = Pieces(tables.pieces)

    def __call__(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: x.values for name, x in self.encode(premise, hypothesis)[0].items()}

    def encode(
        self, premise: tf.Tensor, hypothesis: tf.Tensor, *parses: tf.Tensor
    ) -> tuple[dict[str, Padded], tf.Tensor]:
        """Return each input with its rows' lengths, and the number of sentences truncated.

        `parses`, from `trees.given_gaps`, replace the parser's tree wherever the given parse has as
        many words as the sentence has tokens.
        """
        batch = _Batch(self, premise, hypothesis, parses)
        inputs = {}
        for feature in self.features:
            values, lengths = getattr(batch, feature)()
            for side, x, n in zip(SIDES, tf.split(values, 2), tf.split(lengths, 2), strict=True):
                inputs[f"{side}_{feature}"] = Padded(x[:, : tf.maximum(tf.reduce_max(n), 1)], n)
        return inputs, tf.reduce_sum(tf.cast(batch.cut, tf.int32))

    def tokens(self, sentence: str) -> list[str]:
        tokens, _ = tokenize(tf.constant([sentence.encode(errors="replace")]), self.max_tokens)
        return [token.decode() for token in tokens.numpy()[0] if token]


class _Batch:
    """A batch's premises followed by its hypotheses, with a method that computes each feature."""

    def __init__(
        self,
        tools: Preprocessor,
        premise: tf.Tensor,
        hypothesis: tf.Tensor,
        parses: Sequence[tf.Tensor],
    ) -> None:
        self.tools, self.parses = tools, parses
        self.sentences = tf.concat([premise, hypothesis], 0)
        self.tokens, lengths = tokenize(self.sentences, tools.max_tokens)
        self.lengths = tf.minimum(lengths, tools.max_tokens)
        self.cut = lengths > tools.max_tokens
        self.distinct, places = tf.unique(tf.reshape(self.tokens, [-1]))
        self.places = tf.reshape(places, tf.shape(self.tokens))

    def words(self) -> Padded:
        return self._per_word(self.tools.vocabulary)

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
        return self._per_word(self.tools.alphabet)

    def tags(self) -> Padded:
        return self._per_word(self.tools.tagger)

    def word_classes(self) -> Padded:
        return self._per_word(self.tools.tagger.classes)

    def exact_match(self) -> Padded:
        _, ids = tf.unique(self._stems)
        a, b = tf.split(tf.gather(ids, self.places), 2)
        return self._flags(a[:, :, None] == b[:, None, :])

    def antonym(self) -> Padded:
        return self._flags(self.tools.antonyms(*tf.split(tf.gather(self._stems, self.places), 2)))

    def tree(self) -> Padded:
        return self._nodes(self._gaps)

    def transitions(self) -> Padded:
        return Padded(trees.transitions(self._gaps, self.lengths), self._node_counts)

    def governors(self) -> Padded:
        classes = self.word_classes().values
        return Padded(trees.governors(self._gaps, self.lengths, classes), self.lengths)

    def balanced_tree(self) -> Padded:
        return self._nodes(trees.balanced_gaps(self.places))

    def pieces(self) -> Padded:
        ids, lengths, cut = self.tools.pieces(self.sentences, self.tools.max_tokens)
        self.cut |= cut
        return Padded(ids, lengths)

    def _nodes(self, scores: tf.Tensor) -> Padded:
        return Padded(
            trees.build_trees(self.words().values, scores, self.lengths), self._node_counts
        )

    @property
    def _node_counts(self) -> tf.Tensor:
        return tf.maximum(2 * self.lengths - 1, 0)

    @cached_property
    def _gaps(self) -> tf.Tensor:
        scores = self.tools.parser(self.tokens, self.lengths)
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
