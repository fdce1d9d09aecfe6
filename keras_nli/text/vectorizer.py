"""Turns many pairs into a model's inputs, for training and prediction."""

from collections.abc import Iterable, Sequence

import numpy as np
import tensorflow as tf

from keras_nli.data.pair import Pair
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import PARSED, SIDES, SUBWORDS, max_bytes
from keras_nli.text.occlusion import Occlusions, occlude_spans
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.subwords.tokenizer import SubwordTokenizer
from keras_nli.text.token_budget import group_by_length
from keras_nli.text.treebank import split_sentence
from keras_nli.text.trees import given_gaps

# Pairs are sorted by length within a window, and go through the graph a chunk at a time.
_WINDOW, _CHUNK = 4096, 256


class Vectorizer:
    """Computes the named `features` of pairs. It can be shared between threads.

    Subwords come from the encoder's own tokenizer, and everything else from the `Preprocessor`.
    """

    def __init__(self, assets: TextAssets, features: Sequence[str]) -> None:
        self.assets, self.features = assets, tuple(features)
        self.reads_trees = bool(PARSED & set(features))
        self._tokenizer, self._preprocess = None, None
        if SUBWORDS in features and isinstance(assets.tokenizer, SubwordTokenizer):
            self._tokenizer = assets.tokenizer
            features = [feature for feature in features if feature != SUBWORDS]
        if features:
            sentences = tf.TensorSpec([None], tf.string)
            parses = [tf.TensorSpec([None, None]), tf.TensorSpec([None], tf.int32)]
            self._preprocessor = Preprocessor(assets, features)
            self._preprocess = tf.function(
                self._preprocessor.with_lengths, [sentences, sentences, *parses], autograph=False
            )

    def __call__(
        self, pairs: Sequence[Pair], given_parses: bool = False
    ) -> tuple[RaggedInputs, np.ndarray]:
        """Return the inputs of at least one pair, and whether each pair was truncated.

        With `given_parses`, a pair's own binary parses are used in place of the parser's.
        """
        results = []
        if self._tokenizer:
            results.append(self._tokenizer(pairs))
        if self._preprocess:
            results.append(self._run_graph(pairs, given_parses and self.reads_trees))
        values = {name: x for inputs, _ in results for name, x in inputs.values.items()}
        lengths = {name: n for inputs, _ in results for name, n in inputs.lengths.items()}
        return RaggedInputs(values, lengths), np.any([cut for _, cut in results], 0)

    def words(self, sentence: str) -> list[str]:
        """The sentence's words, as the model divides it."""
        if self._tokenizer and not self._preprocess:
            return [sentence[start:end] for start, end in self._tokenizer.split_words(sentence)]
        return split_sentence(sentence, self.assets.max_tokens)

    def subwords(self, ids: Iterable[int]) -> list[str]:
        """The readable subwords of one row of a subword input, without its padding."""
        return self.assets.tokenizer.subwords(ids) if self.assets.tokenizer else []

    def occlusions(self, sentence: str) -> Occlusions:
        """The sentence's `words`, and the sentence without each of them."""
        if self._tokenizer and not self._preprocess:
            return occlude_spans(sentence, self._tokenizer.split_words(sentence))
        words = self.words(sentence)
        without = [" ".join(words[:i] + words[i + 1 :]) for i in range(len(words))]
        return Occlusions(words, " ".join(words), without)

    def _run_graph(self, pairs: Sequence[Pair], given: bool) -> tuple[RaggedInputs, np.ndarray]:
        windows, truncated = [], np.zeros(len(pairs), bool)
        for start in range(0, len(pairs), _WINDOW):
            window = pairs[start : start + _WINDOW]
            sizes = [max(len(self._utf8(pair, side)) for side in SIDES) for pair in window]
            groups, chunks = group_by_length(sizes, _CHUNK), []
            for rows in groups:
                inputs, truncated[start + rows] = self._run_chunk([window[i] for i in rows], given)
                chunks.append(inputs)
            original_order = np.argsort(np.concatenate(groups))
            windows.append(RaggedInputs.concatenate(chunks).take(original_order))
        return RaggedInputs.concatenate(windows), truncated

    def _run_chunk(self, pairs: Sequence[Pair], given: bool) -> tuple[RaggedInputs, np.ndarray]:
        assert self._preprocess
        sentences = [tf.constant([self._utf8(pair, side) for pair in pairs]) for side in SIDES]
        parses = [
            getattr(pair, f"{side}_binary_parse") if given else None
            for side in SIDES
            for pair in pairs
        ]
        inputs, truncated = self._preprocess(
            *sentences, *given_gaps(parses, self.assets.max_tokens)
        )
        values, lengths = {}, {}
        for name, padded in inputs.items():
            array, lengths[name] = padded.values.numpy(), padded.lengths.numpy()
            real = array[np.arange(array.shape[1]) < lengths[name][:, None]]
            values[name] = real.astype(np.min_scalar_type(real.max(initial=0)))
        return RaggedInputs(values, lengths), truncated.numpy()

    def _utf8(self, pair: Pair, side: str) -> bytes:
        """Enough of the sentence for the graph to read, and to see whether there was more."""
        return getattr(pair, side)[: max_bytes(self.assets.max_tokens) + 1].encode(errors="replace")
