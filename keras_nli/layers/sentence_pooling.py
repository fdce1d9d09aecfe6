"""From a pretrained encoder's states to a sentence's unit vector."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers import masking
from keras_nli.layers.base import Layer, check_choice, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class SentencePooling(Layer):
    """Pools as Sentence Transformers does (Reimers and Gurevych 2019), and scales to length 1.

    Its call takes the `[batch, length, width]` states and their `[batch, length]` subword ids.

    Args:
        mode: "mean", "max", or "cls" for the first token's state.
        skip: How many of the first tokens to leave out, such as a prompt's.
    """

    def __init__(self, mode: str = "mean", skip: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_choice("mode", mode, ["mean", "max", "cls"])
        self.mode, self.skip = mode, skip

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        states, ids = inputs
        position = ops.cumsum(ops.cast(ids > 0, "int32"), axis=1) - self.skip
        pooled = ops.equal(position, 1) if self.mode == "cls" else position > 0
        pool = masking.masked_max if self.mode == "max" else masking.masked_mean
        return ops.normalize(pool(states, ops.logical_and(pooled, ids > 0)))

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0][0], input_shape[0][-1])
