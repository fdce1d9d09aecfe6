"""The context-enriched neural network (Zhang et al. 2017), carried from words to sentences."""

import keras
from keras import ops
from keras.layers import Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import ContextGate, MaskedPooling, RecurrentEncoder
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class CennOptions(Options):
    """The options of `cenn`.

    Attributes:
        units: The width of each context's sentence vectors, and of the classifier's hidden layer.
        dropout: The dropout rate on the word vectors, and before each of the classifier's two
            layers.

    Example:
        >>> options = keras_nli.models.CennOptions(units=128)
    """

    units: PositiveInt = 256
    dropout: Rate = 0.2


@register("cenn")
def cenn(task: Task, options: CennOptions) -> keras.Model:
    """Compare the sentences as bags of words, through a GRU and, given one, with the photo.

    Args:
        task: The sizes that come from the data. With an `image_shape`, the model also reads the
            photo.
        options: See `CennOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.CennOptions(units=4)
        >>> model = keras_nli.models.cenn(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    units, drop = options.units, Dropout(options.dropout)
    words = [drop(x) for x in task.embed()]

    project = Dense(units, "relu", name="bag")
    bags = [MaskedPooling(["mean"])(project(x)) for x in words]
    encoded = [MaskedPooling(["max"])(x) for x in RecurrentEncoder(units, "gru", name="gru")(words)]
    contexts = [bags, encoded]
    if task.image_shape:
        scene = Dense(units, "tanh", name="scene")(ops.mean(task.image(), axis=1))
        contexts.append([sentence * scene for sentence in encoded])

    hidden = Dense(units, "relu", name="hidden")(drop(ContextGate()(contexts)))
    return task.model("cenn", {"probabilities": task.classify(drop(hidden))})
