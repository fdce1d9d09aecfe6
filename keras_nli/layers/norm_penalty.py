"""IEMLRN's penalty, which spans several layers."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class NormPenalty(Layer):
    """Adds `weight · ‖θ‖₂` to the loss, given the squared norms of the parts of θ.

    A Keras regulariser sees one weight at a time, and so cannot take the root of their total.

    Args:
        weight: The factor on the norm.
        squared: Whether to penalise `‖θ‖₂²` instead.

    Call arguments:
        inputs: A list of squared norms, `[batch]` each, such as those that `ImageEnhancedUnit`
            returns among its details.

    Returns:
        The penalty, `[batch]`, in float32. Its mean is added to the layer's losses.

    Example:
        >>> squared_norms = [np.array([9.0]), np.array([16.0])]
        >>> np.array(keras_nli.layers.NormPenalty(0.5)(squared_norms)).tolist()
        [2.5]
    """

    def __init__(self, weight: float = 0.01, squared: bool = False, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.weight, self.squared = weight, squared

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        total = sum(inputs)
        penalty = self.weight * (total if self.squared else ops.sqrt(total + 1e-12))
        self.add_loss(ops.mean(penalty))
        return penalty

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0]
