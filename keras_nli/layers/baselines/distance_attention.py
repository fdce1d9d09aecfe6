"""Self-attention in one direction, which prefers near words."""

from typing import Any

import keras
from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_softmax, offsets, sentences_and_masks


@serializable
class DistanceAttention(Layer):
    """One directional block of the distance-based self-attention network (Im and Cho 2017).

        H = heads(softmax(Q Kᵀ / √d + M_direction − penalty · |i − j|) V) W
        F = σ(S W_S + H W_H + b)          G = F ⊙ S W_S + (1 − F) ⊙ H W_H
        LayerNorm(G + FeedForward(G))

    Each projection is layer-normalised. A token with nothing before it attends to nothing.

    Args:
        heads: The number of heads, which must divide the input's width.
        backward: Whether a token attends to the tokens after it, instead of those before it.
        penalty: What is subtracted from a score for each token of distance.
        dropout: The dropout rate on the gate's two inputs and on the feed-forward layer's output.

    Call arguments:
        inputs: The tokens S, `[batch, length, width]`.
        mask: The sentence's mask, `[batch, length]`. Keras supplies it.
        training: Whether to apply dropout.

    Returns:
        A tensor with the input's shape and mask.

    Example:
        >>> tuple(keras_nli.layers.DistanceAttention(heads=2)(np.random.rand(2, 5, 8)).shape)
        (2, 5, 8)
    """

    def __init__(
        self,
        heads: int = 5,
        backward: bool = False,
        penalty: float = 1.5,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.heads, self.backward, self.penalty = heads, backward, penalty
        self.drop = keras.layers.Dropout(dropout, dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        width, shape = input_shape[-1], (None, None, input_shape[-1])
        if width % self.heads:
            raise ValueError(f"`heads` must divide the width, {width}. Received: {self.heads}")
        names = ("query", "key", "value", "output", "own", "attended")
        self.projections = {name: self.dense(name, width, width, use_bias=False) for name in names}
        # The keys get no bias, because shifting them all alike changes no attention weight.
        self.norms = {
            name: self.child(
                keras.layers.LayerNormalization, shape, center=name != "key", name=f"{name}_norm"
            )
            for name in (*names, "final")
        }
        self.gate_bias = self.add_weight((width,), "zeros", name="gate_bias")
        self.expand = self.dense("expand", width, 4 * width, "relu")
        self.contract = self.dense("contract", 4 * width, width)

    def call(self, inputs: Tensor, mask: Tensor = None, training: bool = False) -> Tensor:
        _, (mask,) = sentences_and_masks(inputs, mask)
        batch, length, width = ops.shape(inputs)
        head_width = width // self.heads
        split = (batch, length, self.heads, head_width)
        q, k, v = (
            ops.reshape(self._project(name, inputs), split) for name in ("query", "key", "value")
        )

        offset = offsets(mask)[:, None]
        visible = ops.logical_and(
            mask[:, None, None, :], offset > 0 if self.backward else offset < 0
        )
        scores = ops.einsum("bihd,bjhd->bhij", q, k) * head_width**-0.5
        weights = masked_softmax(
            scores - self.penalty * ops.cast(ops.abs(offset), q.dtype), visible
        )
        attended = ops.reshape(ops.einsum("bhij,bjhd->bihd", weights, v), (batch, length, width))

        own = self._project("own", self.drop(inputs, training=training))
        attended = self._project(
            "attended", self.drop(self._project("output", attended), training=training)
        )
        gate = ops.sigmoid(own + attended + self.gate_bias)
        fused = gate * own + (1 - gate) * attended
        return self.norms["final"](
            fused + self.drop(self.contract(self.expand(fused)), training=training)
        )

    def _project(self, name: str, x: Tensor) -> Tensor:
        return self.norms[name](self.projections[name](x))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
