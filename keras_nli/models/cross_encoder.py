"""A pretrained transformer that reads both sentences together, and a photo if there is one."""

import keras
from keras.layers import Concatenate, Dense, Dropout, UnitNormalization
from pydantic import Field, PositiveInt

from keras_nli.errors import UserError
from keras_nli.layers import ImageEnhancedUnit
from keras_nli.layers.masking import Tensor
from keras_nli.models.heads import relation_vector
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class CrossEncoderOptions(Options):
    """The options of `cross_encoder`.

    Attributes:
        dropout: The dropout rate inside the transformer, before the classifier, and on the photo's
            regions and relation vector.
        blocks: How many of the transformer's blocks to keep, counting from the first. Fewer are
            faster and less accurate. With none given, all are kept.
        frozen: The share of the blocks, counting from the first, that is not trained. The
            embeddings are then not trained either, even at 0. With none given, all is trained.
        units: With photos, the width to which tokens are projected for the image-enhanced unit.
        attention_units: With photos, the width of the layer that scores tokens in that unit's
            self-attention.
        classifier_units: With photos, the width of the layer between the relation vector and the
            classifier.
        photo_dropout: The share of training pairs that are shown no photo, which teaches the model
            that a missing photo is no evidence.

    Example:
        >>> options = keras_nli.models.CrossEncoderOptions(blocks=4)
    """

    dropout: Rate = 0.1
    blocks: PositiveInt | None = None
    frozen: float | None = Field(default=None, ge=0, le=1)
    units: PositiveInt = 100
    attention_units: PositiveInt = 50
    classifier_units: PositiveInt = 200
    photo_dropout: Rate = 0.0


@register("cross_encoder", xla=True)
def cross_encoder(task: Task, options: CrossEncoderOptions) -> keras.Model:
    """Classify the encoder's summary of the pair, and with photos IEMLRN's relation vector too.

    Args:
        task: The sizes that come from the data. It needs the pretrained `encoder`, which
            `keras_nli.fit` opens from the recipe's `text.encoder`.
        options: See `CrossEncoderOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. With photos, it also has each
        sentence's subword weights `SIDE_attention`, `[batch, length]`, and region weights
        `SIDE_regions`, `[batch, length, regions]`.

    Example:
        With a BERT in the Hugging Face layout in the folder `bert`, or as `hf://OWNER/NAME`:

        >>> run = keras_nli.fit("cross_encoder_demo", {"text.encoder": "bert"}, dry_run=True)
    """
    if not task.encoder:
        raise UserError(
            "cross_encoder needs a pretrained encoder: set text.encoder=hf://OWNER/NAME."
        )
    drop, image = Dropout(options.dropout), task.image(options.photo_dropout)
    transformer = task.encoder.transformer(options.dropout, image is not None, options.blocks)
    if options.frozen is not None:
        transformer.freeze(options.frozen)
    hidden = task.encoder.head.hidden_layer()

    if image is None:
        probabilities = task.classify(drop(hidden(transformer(task.inputs("pieces")))))
        outputs = {"probabilities": probabilities}
    else:
        summary, states = transformer(task.inputs("pieces"))
        from_photo, details = _read_with_photo(task, options, states, image, drop)
        probabilities = task.classify(drop(Concatenate()([hidden(summary), from_photo])))
        outputs = {"probabilities": probabilities, **details}

    model = task.model("cross_encoder", outputs)
    task.encoder.head.start(model.get_layer("classes"), task.labels)
    return model


def _read_with_photo(
    task: Task, options: CrossEncoderOptions, states: list[Tensor], image: Tensor, drop: Dropout
) -> tuple[Tensor, dict[str, Tensor]]:
    """The relation between the sentences as the photo shows it, and the attention outputs."""
    project = Dense(options.units, name="projection")
    tokens = [project(x) for x in states]
    if task.image_statistics is None:
        # Unstandardised regions have unit length, and longer token vectors would outweigh them.
        normalise = UnitNormalization(dtype="float32")
        tokens = [normalise(x) for x in tokens]
    unit = ImageEnhancedUnit(options.attention_units, return_details=True, name="unit")
    (p, h), details = unit(tokens, image=drop(image))
    relation = relation_vector(p, h, "photo")
    from_photo = Dense(options.classifier_units, "relu", name="seen")(drop(relation))
    return from_photo, {
        **per_side("{}_attention", details["attention"]),
        **per_side("{}_regions", details["regions"]),
    }
