"""GRU encoders: Vendrov et al. 2015, without their skip-thought pretraining."""

import keras
from keras.layers import Dropout
from pydantic import PositiveInt

from keras_nli.layers import HeuristicMatch, MaskedPooling, RecurrentEncoder
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class GruOptions(Options):
    """The options of `gru`.

    Attributes:
        units: The width of the GRU.
        dropout: The dropout rate on the word vectors and before the softmax layer.

    Example:
        >>> options = keras_nli.models.GruOptions(units=512)
    """

    units: PositiveInt = 1024
    dropout: Rate = 0.2


@register("gru")
def gru(task: Task, options: GruOptions) -> keras.Model:
    """Classify the product and the distance of one shared GRU's final states.

    Args:
        task: The sizes that come from the data.
        options: See `GruOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.GruOptions(units=4)
        >>> model = keras_nli.models.gru(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    drop = Dropout(options.dropout)
    states = RecurrentEncoder(options.units, "gru", name="encoder")([drop(x) for x in task.embed()])
    matched = HeuristicMatch(["p*h", "|p-h|"])([MaskedPooling(["last"])(x) for x in states])
    return task.model("gru", {"probabilities": task.classify(drop(matched))})
