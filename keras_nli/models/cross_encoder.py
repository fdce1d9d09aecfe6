"""A pretrained transformer that reads both sentences together, and a photo if there is one."""

import keras
from keras.layers import Concatenate, Dense, Dropout, UnitNormalization
from pydantic import PositiveInt

from keras_nli.errors import UserError
from keras_nli.layers import ImageEnhancedUnit
from keras_nli.models.iemlrn import relate
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class CrossEncoderOptions(Options):
    dropout: Rate = 0.1
    blocks: PositiveInt | None = None  # Keep only this many of the encoder's first, for speed.
    # The rest size the image-enhanced unit, which is there only with photos.
    units: PositiveInt = 100
    attention_units: PositiveInt = 50
    classifier_units: PositiveInt = 200


@register("cross_encoder", xla=True)
def cross_encoder(task: Task, options: CrossEncoderOptions) -> keras.Model:
    """Classify the first token's state, with IEMLRN's relation vector if there are photos."""
    if not task.encoder:
        raise UserError(
            "cross_encoder needs a pretrained encoder: set text.encoder=hf://OWNER/NAME."
        )
    drop, image = Dropout(options.dropout), task.image()
    read = task.encoder.transformer(options.dropout, image is not None, options.blocks)
    hidden = task.encoder.hidden_layer()

    if image is None:
        probabilities = task.classify(drop(hidden(read(task.inputs("pieces")))))
        model = task.model("cross_encoder", {"probabilities": probabilities})
        task.encoder.start_classes(model.get_layer("classes"), task.labels)
        return model

    first, states = read(task.inputs("pieces"))
    project = Dense(options.units, name="projection")
    tokens = [project(x) for x in states]
    if task.image_statistics is None:
        # The regions have unit length, and longer tokens would drown them.
        shorten = UnitNormalization(dtype="float32")
        tokens = [shorten(x) for x in tokens]
    unit = ImageEnhancedUnit(options.attention_units, return_details=True, name="unit")
    (p, h), details = unit(tokens, image=drop(image))
    seen = Dense(options.classifier_units, "relu", name="seen")(drop(relate(p, h, "photo")))
    outputs = {
        "probabilities": task.classify(drop(Concatenate()([hidden(first), seen]))),
        **per_side("{}_attention", details["attention"]),
        **per_side("{}_regions", details["regions"]),
    }
    return task.model("cross_encoder", outputs)
