"""Runs SigLIP's towers in Keras."""

from copy import copy

import numpy as np
import tensorflow as tf

from keras_nli.backend.precision import dtype_policy
from keras_nli.encoders.siglip import Siglip
from keras_nli.images.backbone import Pixels
from keras_nli.images.text_tower import frozen
from keras_nli.inference.dual_encoder import Towers
from keras_nli.layers.kernels.threading import CPU


class KerasTowers(Towers):
    """The `Towers` of a checkpoint.

    Attributes:
        text, vision: The Keras models.
        pixels: The size and the scaling of the vision tower's input.
    """

    runtime = "keras"

    def __init__(self, checkpoint: Siglip) -> None:
        with dtype_policy("float32"):
            self.text, self.vision = checkpoint.text_tower(), checkpoint.vision_tower()
        self.pixels = Pixels(checkpoint.size, checkpoint.pixel_scale, checkpoint.pixel_offset)
        self.size = checkpoint.size
        self._make_functions(device=None)

    def on_cpu(self) -> "KerasTowers":
        """The same towers, computing as a machine without a GPU would."""
        other = copy(self)
        other._make_functions(CPU)
        return other

    def _make_functions(self, device: str | None) -> None:
        ids, photos = (
            tf.TensorSpec(x.input.shape, x.input.dtype) for x in (self.text, self.vision)
        )
        self._sentences = frozen(self.text, ids, device)
        # TensorFlow leaves out of each of these what only the other needs.
        self._photos = frozen(lambda x: self.vision(self.pixels(x))[0], photos, device)
        self._patches = frozen(lambda x: self.vision(self.pixels(x))[1], photos, device)

    def read_sentences(self, ids: np.ndarray) -> np.ndarray:
        return self._sentences(ids)

    def read_photos(self, pixels: np.ndarray) -> np.ndarray:
        return self._photos(pixels)

    def read_patches(self, pixels: np.ndarray) -> np.ndarray:
        return self._patches(pixels)
