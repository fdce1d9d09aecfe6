"""LSTM encoders: Bowman et al. 2016."""

import keras
from keras.layers import Dropout
from pydantic import PositiveInt

from keras_nli.layers import MaskedPooling, RecurrentEncoder
from keras_nli.models.heads import spinn_head
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class LstmOptions(Options):
    """The options of `lstm`.

    Attributes:
        units: The width of the LSTM.
        classifier_units: The width of the classifier's two hidden layers.
        word_dropout: The dropout rate on the word vectors.
        dropout: The dropout rate after each batch normalisation in the classifier.

    Example:
        >>> options = keras_nli.models.LstmOptions(units=100)
    """

    units: PositiveInt = 300
    classifier_units: PositiveInt = 1024
    word_dropout: Rate = 0.15
    dropout: Rate = 0.12


@register("lstm")
def lstm(task: Task, options: LstmOptions) -> keras.Model:
    """Match the final states of one shared LSTM.

    Args:
        task: The sizes that come from the data.
        options: See `LstmOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.LstmOptions(units=4, classifier_units=8)
        >>> model = keras_nli.models.lstm(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    drop = Dropout(options.word_dropout)
    states = RecurrentEncoder(options.units, name="encoder")([drop(x) for x in task.embed()])
    vectors = [MaskedPooling(["last"])(sentence) for sentence in states]
    probabilities = spinn_head(task, vectors, options.classifier_units, options.dropout)
    return task.model("lstm", {"probabilities": probabilities})
