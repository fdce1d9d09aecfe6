"""Builds the backbone that a recipe names. Missing weights are an error, never left random."""

from pathlib import Path

import keras
import numpy as np

from keras_nli.data import corpora
from keras_nli.errors import UserError, did_you_mean, import_extra
from keras_nli.images.backbone import Backbone, Pixels
from keras_nli.images.color_grid import ColorGrid
from keras_nli.recipe.schema import Images
from keras_nli.storage import hub, read_json
from keras_nli.storage.network import NotDownloaded

_VGG_MEANS = (103.939, 116.779, 123.68)  # Blue, green, red.
_HUB_HANDLES = ("https://", "http://")


def make_backbone(images: Images) -> Backbone:
    name, shape = str(images.backbone), (images.size, images.size, 3)
    extra = None
    if name == "vgg19":
        network = _vgg19(corpora.resolve(images.weights or name), shape)
        pixels = Pixels(images.size, offset=tuple(-mean for mean in _VGG_MEANS), bgr=True)
    elif name == "color_grid":
        photo = keras.Input(shape)
        network, pixels = keras.Model(photo, ColorGrid()(photo)), Pixels(images.size)
    elif name.startswith("hf://"):
        network, pixels = _preset(name, images.size)
        extra = "pretrained"
    else:
        # TensorFlow Hub's convention is RGB from 0 to 1.
        network, pixels = _saved_model(name), Pixels(images.size, scale=(1 / 255,))
    return Backbone(network, pixels, images.pool, extra, images.scaling == "unit_length")


def backbone_problem(images: Images) -> str | None:
    """A message that says why the backbone cannot be built, or None. No weights are loaded."""
    name = str(images.backbone)
    if name == "vgg19":
        return corpora.source_problem(images.weights or name)
    if images.weights:
        return "images.weights applies to the vgg19 backbone only."
    try:
        if name.startswith("hf://"):
            import_extra("keras_hub", "pretrained")
            hub.locate(name, hub.CONFIG)
        elif name.startswith(_HUB_HANDLES):
            import_extra("tensorflow_hub", "hub")
        elif name != "color_grid" and not (Path(name) / "saved_model.pb").is_file():
            return (
                f"'{name}' is not vgg19, color_grid, an hf:// preset, a TensorFlow Hub address or "
                f"a SavedModel folder.{did_you_mean(name, ['vgg19', 'color_grid'])}"
            )
    except NotDownloaded:
        raise
    except UserError as error:
        return str(error)
    return None


def _vgg19(weights: Path, shape: tuple[int, int, int]) -> keras.Model:
    vgg = keras.applications.VGG19(include_top=False, weights=None, input_shape=shape)
    try:
        vgg.load_weights(weights)
    except (OSError, ValueError, KeyError) as error:
        raise UserError(
            f"{weights} does not hold the weights of VGG19 without its top: {str(error)[:300]}"
        ) from None
    return keras.Model(vgg.input, vgg.get_layer("block5_conv4").output, name="vgg19")


def _preset(name: str, size: int) -> tuple[keras.Model, Pixels]:
    keras_hub = import_extra("keras_hub", "pretrained")
    try:
        network = keras_hub.models.Backbone.from_preset(name, image_shape=(size, size, 3))
        converter = keras_hub.layers.ImageConverter.from_preset(name)
    except Exception as error:  # The hub's clients raise many unrelated kinds.
        raise UserError(f"The backbone {name} cannot be loaded: {error}") from None
    scale, offset = (converter.scale, converter.offset) if converter else _normalisation(name)
    return network, Pixels(size, _floats(scale, 1), _floats(offset, 0))


def _normalisation(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The pixel scale and offset from a Transformers config, which keras-hub does not convert."""
    download = import_extra("huggingface_hub", "pretrained").hf_hub_download
    try:
        config = read_json(Path(download(name.removeprefix("hf://"), "preprocessor_config.json")))
        mean, deviation = np.array(config["image_mean"]), np.array(config["image_std"])
    except Exception as error:
        raise UserError(f"{name} does not say how to scale its pixels: {error}") from None
    return 1 / 255 / deviation, -mean / deviation


def _floats(values: object, default: float) -> tuple[float, ...]:
    return tuple(np.atleast_1d(np.array(default if values is None else values, float)).tolist())


def _saved_model(name: str) -> Path:
    if not name.startswith(_HUB_HANDLES):
        return Path(name)
    try:
        return Path(import_extra("tensorflow_hub", "hub").resolve(name))
    except (OSError, ValueError) as error:
        raise UserError(f"The backbone {name} cannot be downloaded: {error}") from None
