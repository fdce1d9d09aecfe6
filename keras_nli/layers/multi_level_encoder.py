"""IEMLRN's three levels of sentence encoding."""

import functools
from typing import Any

import keras
from keras import ops, tree

from keras_nli.layers.base import Layer, check_choice, serializable
from keras_nli.layers.masking import (
    Shape,
    Tensor,
    first_shape,
    map_tokens,
    sentences_and_masks,
    with_width,
    zero_padding,
)
from keras_nli.layers.recurrent_encoder import RecurrentEncoder

LEVELS = ("lexical", "phrase", "sentence")


@serializable
class MultiLevelEncoder(Layer):
    """Encodes tokens as words, as phrases and as parts of a sentence (Zhang et al. 2018).

        lexical  = Dense(tokens)
        phrase   = max over k in 1, 2, 3 of tanh(Conv1D_k(lexical))
        sentence = GRU(phrase)

    Args:
        units: The width of the lexical and phrase levels. With `None`, the tokens are not
            projected, and keep their width.
        sentence_units: The width of the GRU. With `None`, it is that of the phrase level.
        top: The highest level to compute: `"lexical"`, `"phrase"` or `"sentence"`.

    Call arguments:
        inputs: One sentence, `[batch, length, width]`, or a list of sentences of the same width.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.
        training: Whether the call is part of training.

    Returns:
        A dictionary by level. Each value is `[batch, length, level's width]`, or a list of those if
        `inputs` is a list, with the sentences' masks and zeros for padding.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> levels = keras_nli.layers.MultiLevelEncoder(4)([premise, hypothesis])
        >>> premise_phrases, hypothesis_phrases = levels["phrase"]
        >>> tuple(premise_phrases.shape)
        (2, 7, 4)
    """

    def __init__(
        self,
        units: int | None = 200,
        sentence_units: int | None = None,
        top: str = "sentence",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("top", top, LEVELS)
        self.units, self.sentence_units = units, sentence_units
        self.levels = LEVELS[: LEVELS.index(top) + 1]

    def build(self, input_shape: Shape) -> None:
        token_width = first_shape(input_shape)[-1]
        width = self.units or token_width
        shape = (None, None, width)
        self.widths = {"lexical": width, "phrase": width, "sentence": self.sentence_units or width}
        self.projection = self.dense("projection", token_width, width) if self.units else ops.copy
        if "phrase" in self.levels:
            self.convolutions = [
                self.child(keras.layers.Conv1D, shape, width, k, padding="same", name=f"gram_{k}")
                for k in (1, 2, 3)
            ]
        if "sentence" in self.levels:
            self.gru = self.child(
                RecurrentEncoder, shape, self.widths["sentence"], "gru", name="gru"
            )

    def call(self, inputs: Any, mask: Any = None, training: bool = False) -> dict[str, Any]:
        sentences, masks = sentences_and_masks(inputs, mask)
        levels = {"lexical": map_tokens(self.projection, sentences, masks=masks)}
        if "phrase" in self.levels:
            levels["phrase"] = list(map(self._phrases, levels["lexical"], masks))
        if "sentence" in self.levels:
            levels["sentence"] = self.gru(levels["phrase"], mask=masks, training=training)
        return {name: tree.pack_sequence_as(inputs, level) for name, level in levels.items()}

    def _phrases(self, words: Tensor, mask: Tensor) -> Tensor:
        # tanh is increasing, so one tanh after the max equals three before it.
        highest = functools.reduce(ops.maximum, [conv(words) for conv in self.convolutions])
        return zero_padding(ops.tanh(highest), mask)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return None if previous_mask is None else dict.fromkeys(self.levels, previous_mask)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return {name: with_width(input_shape, self.widths[name]) for name in self.levels}
