"""Wraps a frozen vision network, to turn encoded photos into region features."""

import hashlib
import math
import shutil
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.backend.keras_files import load_keras_file
from keras_nli.backend.paths import literal_path
from keras_nli.errors import UserError, import_extra
from keras_nli.images import color_grid  # noqa: F401 (registers the layer, for loading)
from keras_nli.images.decoding import map_photos
from keras_nli.images.text_tower import TextTower

_FLOAT16_MAX = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class Pixels:
    """A network's input size and normalisation: `pixels * scale + offset`, after any BGR swap."""

    size: int
    scale: tuple[float, ...] = (1.0,)
    offset: tuple[float, ...] = (0.0,)
    bgr: bool = False

    def __call__(self, rgb: tf.Tensor) -> tf.Tensor:
        return (tf.reverse(rgb, [-1]) if self.bgr else rgb) * list(self.scale) + list(self.offset)


class Backbone:
    """Computes photo features, which are cached for training and computed afresh in serving.

    Args:
        network: A Keras model, or the folder of a SavedModel.
        pixels: The size and normalisation of the network's input.
        pool: The size of the average-pooling window over the grid of regions.
        extra: The package extra that must be installed to load a saved copy of the network.
        unit_length: Scale each region to length 1, as `images.scaling=unit_length` asks.

    Attributes:
        text: The network's text tower, if it has one and the model reads its vectors. The first
            region is then the photo's own vector, with which those are compared.
    """

    text: TextTower | None = None

    def __init__(
        self,
        network: keras.Model | Path,
        pixels: Pixels,
        pool: int = 1,
        extra: str | None = None,
        unit_length: bool = False,
    ) -> None:
        self.pixels, self.pool, self.extra, self.unit_length = pixels, pool, extra, unit_length
        self.folder = network if isinstance(network, Path) else None
        self.network = _load_saved_model(network) if isinstance(network, Path) else network

    def regions(self, pixels: tf.Tensor) -> tf.Tensor:
        """Decoded photos to `[batch, regions, channels]`, rounded to float16 as the cache is."""
        features = self._run(self.pixels(pixels))
        if self.pool > 1:
            features = _pooled(features, self.pool)
        shape = tf.shape(features)
        features = tf.reshape(features, [shape[0], tf.reduce_prod(shape[1:-1]), shape[-1]])
        if self.unit_length:
            features = tf.math.l2_normalize(features, axis=-1)
        return tf.cast(tf.clip_by_value(features, -_FLOAT16_MAX, _FLOAT16_MAX), tf.float16)

    def features(self, encoded: tf.Tensor) -> tf.Tensor:
        """Encoded photos to float32 regions. An empty string means no photo, and gives zeros."""
        return map_photos(self.regions, encoded, self.pixels.size, self.shape)

    @cached_property
    def shape(self) -> tuple[int, int]:
        with tf.init_scope():
            _, regions, channels = self.regions(tf.zeros([1, *[self.pixels.size] * 2, 3])).shape
        return regions, channels

    @cached_property
    def key(self) -> str:
        """The feature cache's key: a hash of the weights and the settings that affect features."""
        digest = hashlib.sha256(storage.checksum(self.folder).encode() if self.folder else b"")
        for weight in [] if self.folder else self.network.get_weights():
            digest.update(np.ascontiguousarray(weight).data)
        parts = [digest.hexdigest(), asdict(self.pixels), self.pool, self.shape]
        # Format 1 runs recorded the key of unit-length features, and check it when they resume.
        return storage.fingerprint(parts if self.unit_length else [*parts, "unscaled"])

    def save(self, folder: Path) -> None:
        folder.mkdir()
        if self.folder:
            shutil.copytree(self.folder, folder / "saved_model")
        else:
            self.network.save(folder / "network.keras")
        settings = {
            "pixels": asdict(self.pixels),
            "pool": self.pool,
            "extra": self.extra,
            "unit_length": self.unit_length,
        }
        storage.write_json(folder / "settings.json", settings)
        if self.text:
            self.text.save(folder / "text")

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any]) -> "Backbone":
        """Load what `save` wrote. `settings` are those of its settings.json."""
        if settings["extra"]:
            import_extra("keras_hub", settings["extra"])
        network = folder / "saved_model"
        if not network.is_dir():
            network = load_keras_file(folder / "network.keras")
        pixels = Pixels(**settings["pixels"])
        loaded = cls(network, pixels, settings["pool"], settings["extra"], settings["unit_length"])
        loaded.text = TextTower.load(folder / "text") if (folder / "text").is_dir() else None
        return loaded

    def _run(self, x: tf.Tensor) -> tf.Tensor:
        if not self.folder:
            return self.network(
                keras.tree.pack_sequence_as(self.network.input, [x]), training=False
            )
        run = self.network if callable(self.network) else self.network.signatures["serving_default"]
        try:
            outputs = tf.nest.flatten(run(x))
        except (ValueError, TypeError, tf.errors.InvalidArgumentError) as error:
            raise UserError(
                f"{self.folder} does not take photos of {self.pixels.size} pixels a side; "
                f"set images.size. {error}"
            ) from None
        if len(outputs) != 1:
            raise UserError(f"{self.folder} has {len(outputs)} outputs; a backbone needs one.")
        return outputs[0]


def _pooled(features: tf.Tensor, pool: int) -> tf.Tensor:
    """Average squares of a convolutional grid, or of a vision transformer's patches."""
    if features.shape.rank == 4:
        return tf.nn.avg_pool2d(features, pool, pool, "VALID")
    if features.shape.rank != 3:
        raise UserError("images.pool needs a backbone whose output is a grid or a row of patches.")
    # The class token, and any others that are not patches, come first and are kept as they are.
    _, tokens, channels = features.shape
    side = math.isqrt(tokens)
    leading, patches = tf.split(features, [tokens - side**2, side**2], axis=1)
    grid = _pooled(tf.reshape(patches, [-1, side, side, channels]), pool)
    return tf.concat([leading, tf.reshape(grid, [-1, (side // pool) ** 2, channels])], axis=1)


def _load_saved_model(folder: Path) -> Any:
    try:
        loaded = tf.saved_model.load(str(literal_path(folder)))
    except (OSError, ValueError, tf.errors.OpError) as error:
        raise UserError(f"{folder} is not a readable SavedModel: {error}") from None
    if not callable(loaded) and "serving_default" not in loaded.signatures:
        raise UserError(f"{folder} can neither be called nor has a serving_default signature.")
    return loaded
