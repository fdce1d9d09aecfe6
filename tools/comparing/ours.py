"""Computes our subwords, probabilities and hidden states for a checkpoint."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_nli import Pair
from keras_nli.backend.precision import dtype_policy
from keras_nli.encoders.families import open_encoder
from keras_nli.encoders.tokenizers import open_tokenizer, with_tokenizer
from keras_nli.inference.loading import engine_of
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import SIDES, SUBWORDS
from keras_nli.text.preprocessor import Preprocessor

_INPUTS = [f"{side}_{SUBWORDS}" for side in SIDES]


class Ours:
    """A pretrained encoder that reads `max_subwords` of a pair, with hidden states in `dtype`."""

    def __init__(self, source: str, max_subwords: int, dtype: str) -> None:
        self._source, self._encoder, self._dtype = source, open_encoder(source), dtype
        positions = min(self._encoder.max_length, max_subwords)
        self._assets = with_tokenizer(TextAssets(positions), source, positions)
        self._tokenizer = open_tokenizer(source, positions)

    @property
    def has_head(self) -> bool:
        return bool(self._encoder.head.labels)

    def ids(self, pairs: Sequence[Pair]) -> list[np.ndarray]:
        """Each pair's subword ids, as training and prediction compute them."""
        inputs, _ = self._tokenizer(pairs)
        return _unpadded(inputs.batch(np.arange(len(pairs))))

    def graph_ids(self, pairs: Sequence[Pair]) -> list[np.ndarray]:
        """The same, as a SavedModel computes them."""
        preprocess = tf.function(Preprocessor(self._assets, [SUBWORDS]), autograph=False)
        sentences = [tf.constant([getattr(pair, side) for pair in pairs]) for side in SIDES]
        return _unpadded({name: ids.numpy() for name, ids in preprocess(*sentences).items()})

    def outputs(self, pairs: Sequence[Pair]) -> list[np.ndarray]:
        """Each pair's probabilities, or with no head its `[subwords, width]` final states."""
        if self.has_head:
            return list(engine_of(self._source).probabilities(pairs))
        with dtype_policy(self._dtype):
            network = self._encoder.transformer(dropout=0, return_states=True)

        @tf.function(input_signature=[tf.TensorSpec([1, None], tf.int32)] * 2, autograph=False)
        def final_states(premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
            _, states = network([premise, hypothesis])
            return tf.concat(states, 1)[0]

        inputs, _ = self._tokenizer(pairs)
        batches = (inputs.batch(np.array([row])) for row in range(len(pairs)))
        return [final_states(*(batch[name] for name in _INPUTS)).numpy() for batch in batches]


def _unpadded(batch: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Join each pair's sentences. Our ids are the tokenizer's plus 1, so that 0 can be padding."""
    return [row[row > 0] - 1 for row in np.hstack([batch[name] for name in _INPUTS])]
