"""Defines `color_grid`, a backbone of colour histograms that needs no download."""

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor

_GRID, _BINS = 8, 4


def grid(size: int) -> tuple[int, int]:
    """The cells a side and the channels, for photos of that size."""
    return size // (size // _GRID), _BINS**3


@serializable
class ColorGrid(Layer):
    """A colour histogram for each cell of a grid. It sees colours, and nothing of objects."""

    def call(self, pixels: Tensor) -> Tensor:
        # Soft bins, so that a small change of colour makes a small change of features.
        distance = ops.abs(
            pixels[..., None] * ((_BINS - 1) / 255) - ops.arange(_BINS, dtype="float32")
        )
        red, green, blue = ops.unstack(ops.relu(1 - distance), axis=3)
        joint = red[..., :, None, None] * green[..., None, :, None] * blue[..., None, None, :]
        side = pixels.shape[1]
        return ops.average_pool(ops.reshape(joint, (-1, side, side, _BINS**3)), side // _GRID)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        cells, channels = grid(input_shape[1])
        return (input_shape[0], cells, cells, channels)
