"""A classifier of single texts: a frozen sentence encoder under a linear head."""

import keras
from keras import ops
from keras.layers import Concatenate, Dense

from keras_nli.errors import UserError
from keras_nli.layers.sentence_pooling import SentencePooling
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task


class ClassifierOptions(Options):
    """The options of `classifier`.

    Attributes:
        multi_label: Whether a text may have any number of classes. With none given, it may if some
            training text has several.
        descriptions: A few words on any class whose name says little. A class's description, or
            else its name, counts as one more example of it, and is what a teacher is asked about.

    Example:
        >>> options = keras_nli.models.ClassifierOptions(descriptions={"p1": "an urgent fault"})
    """

    multi_label: bool | None = None
    descriptions: dict[str, str] = {}


@register("classifier")
def classifier(task: Task, options: ClassifierOptions) -> keras.Model:
    """Classify a text by the encoder's own vector of it, joined to the mean of its middle states.

    The middle states still hold the wording, which tells apart requests on one subject.

    Args:
        task: The sizes that come from the data. It needs the pretrained `encoder`, which
            `keras_nli.fit` opens from the recipe's `text.encoder`.
        options: See `ClassifierOptions`.

    Returns:
        A model that reads the text as `premise_pieces`. Its output `probabilities` is
        `[batch, classes]`, and `fit`, `[batch]`, is over 0.5 for a text that is near some class.

    Example:
        With a BERT in the Hugging Face layout in the folder `bert`, or as `hf://OWNER/NAME`:

        >>> texts = [("Where is my order?", "delivery"), ("I paid twice.", "billing")]
        >>> settings = {"data.train": texts, "text.encoder": "bert"}
        >>> run = keras_nli.fit("classifier_custom", settings, dry_run=True)
    """
    if not task.encoder:
        raise UserError("classifier needs a sentence encoder: set text.encoder=hf://OWNER/NAME.")
    encoder, files = task.encoder, task.encoder.sentence_files
    network = encoder.text.build(dropout=0, return_states=True, middle_states=True)
    network.trainable = False

    ids, _ = task.inputs("pieces")
    _, (states,) = network([ids])
    middle, last = ops.split(states, 2, axis=-1)
    skip = files.unpooled_tokens(encoder.source)
    halves = [
        SentencePooling("mean", skip)([middle, ids]),
        SentencePooling(files.pooling, skip)([last, ids]),
    ]
    vector = keras.layers.Rescaling(0.5**0.5, name="vector")(Concatenate()(halves))  # Of length 1.

    activation = "sigmoid" if options.multi_label else "softmax"
    probabilities = Dense(task.classes, activation, name="classes")(vector)
    cosines = Dense(task.classes, use_bias=False, name="centroids")(vector)
    fit = Dense(1, "sigmoid", name="fit")(ops.max(cosines, axis=1, keepdims=True))
    return task.model("classifier", {"probabilities": probabilities, "fit": ops.squeeze(fit, 1)})
