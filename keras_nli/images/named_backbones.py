"""Builds the backbone that a recipe names. Missing weights are an error, never left random."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np

from keras_nli.backend.precision import dtype_policy
from keras_nli.data import corpora
from keras_nli.encoders.siglip import Siglip, is_siglip
from keras_nli.errors import UserError, did_you_mean, import_extra
from keras_nli.images import color_grid
from keras_nli.images.backbone import Backbone, Pixels
from keras_nli.images.text_tower import TextTower
from keras_nli.recipe.schema import Images
from keras_nli.storage import hub

_VGG_MEANS = (103.939, 116.779, 123.68)  # Blue, green, red.
_VGG_OPERATIONS_A_PIXEL = 777_600
_TRANSFORMERS_PIXELS = "preprocessor_config.json"


@dataclass(frozen=True)
class _Kind:
    """A kind of backbone.

    Attributes:
        is_named_by: Whether a value of `images.backbone` is of this kind.
        build: Loads the backbone.
        check: Raises a `UserError` if `build` would fail. It loads no weights.
        grid: The cells a side and the channels for a photo's size, if the name alone tells them.
        text: Loads the text tower that was trained with the network, if there is one.
    """

    is_named_by: Callable[[str], bool]
    build: Callable[[str, Images], Backbone]
    check: Callable[[str, Images], object] = lambda name, images: None
    grid: Callable[[int], tuple[int, int]] | None = None
    text: Callable[[str], TextTower | None] = lambda name: None


def make_backbone(images: Images) -> Backbone:
    return _kind_of(images).build(str(images.backbone), images)


def make_text_tower(images: Images) -> TextTower | None:
    return _kind_of(images).text(str(images.backbone))


def check_backbone(images: Images) -> None:
    """Raise a `UserError` if the backbone cannot be built. No weights are loaded."""
    if images.weights and images.backbone != "vgg19":
        raise UserError("images.weights applies to the vgg19 backbone only.")
    _kind_of(images).check(str(images.backbone), images)


def known_shape(images: Images) -> tuple[int, int] | None:
    """The regions and channels of a photo's features, or None if only loading would tell."""
    for kind in _KINDS:
        if kind.grid and kind.is_named_by(str(images.backbone)):
            side, channels = kind.grid(images.size)
            return (side // images.pool) ** 2, channels
    return None


def known_operations(images: Images) -> float | None:
    """The products and sums that one photo takes, or None if only loading would tell."""
    return _VGG_OPERATIONS_A_PIXEL * images.size**2 if images.backbone == "vgg19" else None


def _kind_of(images: Images) -> _Kind:
    name = str(images.backbone)
    for kind in _KINDS:
        if kind.is_named_by(name):
            return kind
    raise UserError(
        f"'{name}' is not vgg19, color_grid, a SigLIP, an hf:// preset, a TensorFlow Hub address "
        f"or a SavedModel folder.{did_you_mean(name, ['vgg19', 'color_grid'])}"
    )


def _backbone(
    network: keras.Model | Path, pixels: Pixels, images: Images, extra: str | None = None
) -> Backbone:
    return Backbone(network, pixels, images.pool, extra, images.scaling == "unit_length")


def _vgg19(name: str, images: Images) -> Backbone:
    weights, shape = corpora.resolve(images.weights or name), (images.size, images.size, 3)
    vgg = keras.applications.VGG19(include_top=False, weights=None, input_shape=shape)
    try:
        vgg.load_weights(weights)
    except (OSError, ValueError, KeyError) as error:
        raise UserError(
            f"{weights} does not hold the weights of VGG19 without its top: {str(error)[:300]}"
        ) from None
    network = keras.Model(vgg.input, vgg.get_layer("block5_conv4").output, name=name)
    pixels = Pixels(images.size, offset=tuple(-mean for mean in _VGG_MEANS), bgr=True)
    return _backbone(network, pixels, images)


def _check_vgg19(name: str, images: Images) -> None:
    if problem := corpora.source_problem(images.weights or name):
        raise UserError(problem)


def _color_grid(name: str, images: Images) -> Backbone:
    photo = keras.Input((images.size, images.size, 3))
    return _backbone(keras.Model(photo, color_grid.ColorGrid()(photo)), Pixels(images.size), images)


def _siglip(name: str, images: Images) -> Backbone:
    """The photo's own vector, followed by its patches'."""
    checkpoint = _open_siglip(name, images)
    with dtype_policy("float32"):
        tower = checkpoint.vision_tower()
        photo, patches = tower.output
        network = keras.Model(tower.input, keras.ops.concatenate([photo[:, None], patches], 1))
    pixels = Pixels(checkpoint.size, checkpoint.pixel_scale, checkpoint.pixel_offset)
    return _backbone(network, pixels, images)


def _open_siglip(name: str, images: Images) -> Siglip:
    checkpoint = Siglip(name)
    if (size := checkpoint.size) != images.size:
        raise UserError(f"{name} takes photos of {size} pixels a side: pass images.size={size}")
    return checkpoint


def _siglip_text(name: str) -> TextTower:
    checkpoint = Siglip(name)
    with dtype_policy("float32"):
        return TextTower(checkpoint.text_tower(), checkpoint.sentence_settings())


def _preset(name: str, images: Images) -> Backbone:
    folder = str(_download_preset(name))
    keras_hub = import_extra("keras_hub", "pretrained")
    try:
        shape = (images.size, images.size, 3)
        network = keras_hub.models.Backbone.from_preset(folder, image_shape=shape)
        converter = keras_hub.layers.ImageConverter.from_preset(folder)
    except Exception as error:  # Its converters raise many unrelated kinds.
        raise UserError(f"The backbone {name} cannot be loaded: {error}") from None
    scale, offset = (converter.scale, converter.offset) if converter else _normalisation(name)
    pixels = Pixels(images.size, _floats(scale, 1), _floats(offset, 0))
    return _backbone(network, pixels, images, extra="pretrained")


def _check_preset(name: str, images: Images) -> None:
    import_extra("keras_hub", "pretrained")
    hub.locate(name, hub.CONFIG)


def _download_preset(name: str) -> Path:
    """The folder of the files that keras-hub reads, which all come from one commit."""
    config = hub.read(name, hub.CONFIG)
    if "registered_name" in config:  # This is keras-hub's own layout.
        hub.locate(name, "model.weights.h5")
        hub.locate(name, "image_converter.json")
    else:
        hub.weight_files(name)
    if "model_type" in config:  # This is Transformers'. timm's config says how to scale pixels.
        hub.locate(name, _TRANSFORMERS_PIXELS)
    return hub.locate(name, hub.CONFIG).parent


def _normalisation(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The pixel scale and offset from a Transformers config, which keras-hub does not convert."""
    try:
        config = hub.read(name, _TRANSFORMERS_PIXELS)
        mean, deviation = np.array(config["image_mean"]), np.array(config["image_std"])
    except (hub.MissingFile, KeyError) as error:
        raise UserError(f"{name} does not say how to scale its pixels: {error}") from None
    return 1 / 255 / deviation, -mean / deviation


def _floats(values: object, default: float) -> tuple[float, ...]:
    return tuple(np.atleast_1d(np.array(default if values is None else values, float)).tolist())


def _tensorflow_hub(name: str, images: Images) -> Backbone:
    try:
        return _saved_model(import_extra("tensorflow_hub", "hub").resolve(name), images)
    except (OSError, ValueError) as error:
        raise UserError(f"The backbone {name} cannot be downloaded: {error}") from None


def _saved_model(folder: str, images: Images) -> Backbone:
    # TensorFlow Hub's convention is RGB from 0 to 1.
    return _backbone(Path(folder), Pixels(images.size, scale=(1 / 255,)), images)


_KINDS = [
    _Kind(lambda name: name == "vgg19", _vgg19, _check_vgg19, grid=lambda size: (size // 16, 512)),
    _Kind(lambda name: name == "color_grid", _color_grid, grid=color_grid.grid),
    _Kind(is_siglip, _siglip, _open_siglip, text=_siglip_text),
    _Kind(lambda name: name.startswith(hub.HUB), _preset, _check_preset),
    _Kind(
        lambda name: name.startswith(("https://", "http://")),
        _tensorflow_hub,
        check=lambda name, images: import_extra("tensorflow_hub", "hub"),
    ),
    _Kind(lambda name: Path(name, "saved_model.pb").is_file(), _saved_model),
]
