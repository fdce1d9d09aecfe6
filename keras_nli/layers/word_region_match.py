"""Scores words against a photo, in a space that captions can teach."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, map_tokens, sentences_and_masks, zero_padding

# The pooling logits are stored divided by this, so that a few hundred steps can single out a
# region, such as a vision transformer's class token.
_POOLING_GAIN = 10.0


@serializable
class WordRegionMatch(Layer):
    """Projects words and a photo's regions into one space, and compares them there.

        u_i = Dense(relu(Dense(word_i)))        v_j = W region_j        v = Σ_j a_j v_j

        match_i = cos(u_i, v)        score = cos(Σ_i u_i, v)
        regions_ij = softmax_j(cos(u_i, v_j) / temperature)

    The pooling weights `a` are learned, one for each place in the photo. A sentence is the sum of
    its words, so each word's share can be read off, and a word that says nothing about how a photo
    looks learns a short vector. Train the layer with `caption_loss`.

    Args:
        units: The width of the shared space.
        hidden_units: The width of the words' hidden layer.
        temperature: What cosines are divided by, in `caption_loss` and in the region weights.
        dropout: The rate on the word vectors and on the pooled regions, in training.

    Call arguments:
        inputs: `[words, regions]`. The words are `[batch, length, width]`, and may have a mask. The
            regions are `[batch, regions, channels]`, standardised, and all zero for no photo.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.
        training: Whether to apply dropout.

    Returns:
        `match`, `[batch, length]`, and `score`, `[batch]`, both from -1 to 1, and zero with no
        photo; and `regions`, `[batch, length, regions]`. Padding comes back zero.

    Example:
        >>> words, regions = np.random.rand(4, 7, 32), np.random.rand(4, 49, 16)
        >>> matcher = keras_nli.layers.WordRegionMatch(units=8)
        >>> match, score, weights = matcher([words, regions])
        >>> tuple(match.shape), tuple(score.shape), tuple(weights.shape)
        ((4, 7), (4,), (4, 7, 49))
        >>> captions = keras.ops.sum(matcher.project_words(words), axis=1)
        >>> loss = matcher.caption_loss(captions, matcher.project_photos(regions), np.eye(4))
    """

    def __init__(
        self,
        units: int = 128,
        hidden_units: int = 256,
        temperature: float = 0.12,
        dropout: float = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.hidden_units = units, hidden_units
        self.temperature, self.dropout = temperature, dropout
        self.drop = keras.layers.Dropout(dropout, dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        (_, _, width), (_, regions, channels) = input_shape
        self.word_hidden = self.dense("word_hidden", width, self.hidden_units, "relu")
        self.word_projection = self.dense("word_projection", self.hidden_units, self.units)
        # With no bias, a missing photo stays at zero.
        self.region_projection = self.dense(
            "region_projection", channels, self.units, use_bias=False
        )
        self.pooling = self.add_weight((regions,), "zeros", name="pooling")

    def project_words(self, words: Tensor, training: bool = False) -> Tensor:
        """`[..., width]` to `[..., units]`. A sentence's vector is the sum of its words'."""
        return self.word_projection(self.word_hidden(self.drop(words, training=training)))

    def project_photos(self, regions: Tensor, training: bool = False) -> Tensor:
        """`[batch, regions, channels]` to `[batch, units]`."""
        weights = ops.softmax(_POOLING_GAIN * self.pooling)
        pooled = ops.einsum("r,brc->bc", weights, ops.cast(regions, weights.dtype))
        return self.region_projection(self.drop(pooled, training=training))

    def caption_loss(self, captions: Tensor, photos: Tensor, describes: Tensor) -> Tensor:
        """The contrastive loss: each caption must pick out its photo, and each photo its captions.

        Args:
            captions: `[captions, units]`, each the sum of its words' `project_words`.
            photos: `[photos, units]`, from `project_photos`.
            describes: `[captions, photos]`, 1 where the caption is of that photo and 0 elsewhere.
        """
        logits = ops.matmul(_unit(captions), ops.transpose(_unit(photos))) / self.temperature
        describes = ops.cast(describes, logits.dtype)
        both_ways = ops.log_softmax(logits, axis=1) + ops.log_softmax(logits, axis=0)
        return -ops.sum(describes * both_ways) / (2 * ops.sum(describes))

    def call(
        self, inputs: Sequence[Tensor], mask: Any = None, training: bool = False
    ) -> tuple[Tensor, Tensor, Tensor]:
        words, regions = inputs
        _, (real,) = sentences_and_masks(words, mask and [mask[0]])
        (projected,) = map_tokens(lambda x: self.project_words(x, training), [words], masks=[real])
        directions = _unit(projected)
        photo = _unit(self.project_photos(regions, training))

        match = ops.einsum("bid,bd->bi", directions, photo)
        score = ops.sum(_unit(ops.sum(projected, axis=1)) * photo, axis=-1)
        cosines = ops.einsum("bid,bjd->bij", directions, _unit(self.region_projection(regions)))
        return match, score, zero_padding(ops.softmax(cosines / self.temperature), real)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        (batch, length, _), (_, regions, _) = input_shape
        return (batch, length), (batch,), (batch, length, regions)


def _unit(x: Tensor) -> Tensor:
    """Scaled to length 1, in float32 so that squares neither vanish nor overflow. Zero stays so."""
    exact = ops.cast(x, "float32")
    squared_length = ops.sum(ops.square(exact), axis=-1, keepdims=True)
    return ops.cast(exact * ops.rsqrt(squared_length + 1e-8), x.dtype)
