"""What a model builder is told about its data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import keras

from keras_nli.encoders.encoder import Encoder
from keras_nli.layers import RegionNormalization, WordEmbedding
from keras_nli.text.features import FEATURES, SIDES
from keras_nli.text.sentence_vectors import POLARITY, VECTOR, Calibration

# The key under which a task keeps the standardised photo features, beside its inputs.
_STANDARDISED = "standardised"


@dataclass(frozen=True, eq=False)
class Task:
    """The sizes that come from the data, and the inputs that a model may ask for.

    Attributes:
        classes: The number of labels.
        words: The size of the vocabulary.
        word_width: The width of a word vector.
        vectors: A `[words, word_width]` array to start from.
        training_words: How many of the first words occur in training. `None` means all.
        pretrained: Whether `vectors` are pretrained. If not, `embed` always trains them.
        characters: The number of character ids.
        tags: The number of part-of-speech ids; 0 if the data has no parses to learn them from.
        image_shape: `(regions, channels)` of a photo's features; `None` without photos.
        labels: The name of each class.
        vocabulary: The word of each id.
        encoder: The pretrained encoder that the recipe's `text.encoder` names.
        image_statistics: Each channel's mean and standard deviation over the training photos.
            With `None`, `image` gives the features as they are.
        calibration: How to compare a sentence with a photo, if the backbone has a text tower.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> premise, hypothesis = task.embed()
        >>> vector = keras_nli.layers.MaskedPooling()(hypothesis)
        >>> model = task.model("hypothesis_only", {"probabilities": task.classify(vector)})
        >>> list(model.input)
        ['hypothesis_words']
    """

    classes: int
    words: int
    word_width: int = 300
    vectors: Any = None
    training_words: int | None = None
    pretrained: bool = False
    characters: int = 100
    tags: int = 0
    image_shape: tuple[int, int] | None = None
    labels: Sequence[str] = ()
    vocabulary: Sequence[str] = ()
    encoder: Encoder | None = None
    image_statistics: tuple[Any, Any] | None = None
    calibration: Calibration | None = None
    _inputs: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def inputs(self, feature: str) -> list[keras.KerasTensor]:
        """The premise's and the hypothesis's input for a feature of `text.features.FEATURES`."""
        shape, dtype = FEATURES[feature]
        return [self._input(f"{side}_{feature}", (None, *shape), dtype) for side in SIDES]

    def image(self, photo_dropout: float = 0.0) -> keras.KerasTensor | None:
        """The photo's regions, standardised, or `None` without photos. A missing one is zeros.

        In training, a share `photo_dropout` of the pairs is shown no photo. A model that never
        meets a missing photo takes one for a photo of nothing, and so for evidence.
        """
        if not self.image_shape:
            return None
        regions = self._input("image", self.image_shape, "float32")
        if self.image_statistics is not None:
            if _STANDARDISED not in self._inputs:
                # In float32, since raw features can be too large to subtract in half precision.
                channels = self.image_shape[1]
                layer = RegionNormalization(channels, dtype="float32", name="standardise")
                layer.set_statistics(*self.image_statistics)
                self._inputs[_STANDARDISED] = layer(regions)
            regions = self._inputs[_STANDARDISED]
        if photo_dropout:
            whole_photos = (None, 1, 1)
            regions = keras.layers.Dropout(photo_dropout, whole_photos, dtype="float32")(regions)
        return regions

    def tower_vectors(self) -> tuple[keras.KerasTensor, ...]:
        """With a `calibration`: the photo's and the hypothesis's unit vectors, and its polarity."""
        assert self.image_shape and self.calibration
        photo = self._input("image", self.image_shape, "float32")[:, 0]
        sentence = self._input(VECTOR, self.image_shape[1:], "float32")
        return photo, sentence, self._input(POLARITY, (), "float32")

    def without_photos(self) -> "Task":
        """The task for a text model that is part of this task's model, and shares its inputs."""
        task = replace(self, image_shape=None, calibration=None)
        object.__setattr__(task, "_inputs", self._inputs)
        return task

    def embed(self, feature: str = "words", train: bool = False) -> list[keras.KerasTensor]:
        """Both sentences' word vectors, `[batch, length, word_width]` each, masked."""
        return self.embed_ids(self.inputs(feature), train)

    def embed_ids(
        self, sentences: Sequence[Any], train: bool = False, name: str = "words"
    ) -> list[keras.KerasTensor]:
        """The vectors of any word ids, from a new `WordEmbedding` of that name."""
        trained = self.training_words if train or not self.pretrained else 0
        embedding = WordEmbedding(self.words, self.word_width, trained, name=name)
        if self.vectors is not None:
            embedding.set_vectors(self.vectors)
        return [embedding(ids) for ids in sentences]

    def classify(self, x: keras.KerasTensor, name: str = "classes", **options: Any) -> Any:
        """The final softmax, in float32 whatever the precision of the rest."""
        return keras.layers.Dense(self.classes, "softmax", dtype="float32", name=name, **options)(x)

    def model(self, name: str, outputs: dict[str, keras.KerasTensor]) -> keras.Model:
        """The functional model with those outputs. Its inputs are the ones that lead to them."""
        offered = [x for key, x in self._inputs.items() if key != _STANDARDISED]
        inputs = {x.name: x for x in _source_inputs(list(outputs.values()), offered)}
        return keras.Model(dict(sorted(inputs.items())), outputs, name=name)

    def _input(self, name: str, shape: tuple[int | None, ...], dtype: str) -> keras.KerasTensor:
        if name not in self._inputs:
            self._inputs[name] = keras.Input(shape, dtype=dtype, name=name)
        return self._inputs[name]


def per_side(name: str, tensors: Sequence[Any], sides: Sequence[str] = SIDES) -> dict[str, Any]:
    """Named outputs, one for each sentence. `name` has a `{}` for the side."""
    return {name.format(side): tensor for side, tensor in zip(sides, tensors, strict=True)}


def _source_inputs(
    outputs: list[keras.KerasTensor], offered: list[keras.KerasTensor]
) -> list[keras.KerasTensor]:
    """The inputs that the outputs depend on. They are usually among those `offered`.

    `get_source_inputs` follows every path separately, so its time doubles with each residual
    connection. It is needed only for a builder that makes inputs of its own.
    """
    if not _suffice(offered, outputs):
        return [x for output in outputs for x in keras.utils.get_source_inputs(output)]
    return [x for x in offered if not _suffice([y for y in offered if y is not x], outputs)]


def _suffice(inputs: list[keras.KerasTensor], outputs: list[keras.KerasTensor]) -> bool:
    """Whether the outputs can be computed from those inputs alone."""
    try:
        keras.Function(inputs, outputs)
    except ValueError:
        return False
    return True
