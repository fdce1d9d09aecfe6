"""Puts every backbone's features on one scale."""

from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor


@serializable
class RegionNormalization(Layer):
    """Standardises each channel of a photo's regions, and leaves a missing photo at zero.

        (regions − mean) / deviation

    A missing photo is all zeros. Subtracting the mean would make it look like an unusual photo, so
    it stays zero, which is what the average photo becomes.

    Args:
        channels: The width of a region.

    Call arguments:
        inputs: The regions, `[batch, regions, channels]`. They have no mask.

    Returns:
        A tensor of the same shape.

    Example:
        >>> regions = np.random.rand(8, 49, 16)
        >>> standardise = keras_nli.layers.RegionNormalization(16)
        >>> standardise.set_statistics(regions.mean((0, 1)), regions.std((0, 1)))
        >>> tuple(standardise(regions).shape)
        (8, 49, 16)
    """

    def __init__(self, channels: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channels = channels
        self.mean = self.add_weight((channels,), "zeros", trainable=False, name="mean")
        self.deviation = self.add_weight((channels,), "ones", trainable=False, name="deviation")
        self.built = True

    def set_statistics(self, mean: Any, deviation: Any) -> None:
        """Assign each channel's mean and standard deviation, `[channels]` each."""
        self.mean.assign(mean)
        self.deviation.assign(deviation)

    def call(self, inputs: Tensor) -> Tensor:
        return (inputs - self.mean) * (has_photo(inputs)[:, None, None] / self.deviation)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


def has_photo(regions: Tensor) -> Tensor:
    """`[batch]`: 1 where the regions are a photo's, and 0 where they are all zero."""
    return ops.cast(ops.any(ops.not_equal(regions, 0), axis=(1, 2)), regions.dtype)
