"""SPINN-PI: Bowman et al. 2016."""

import keras
from keras.layers import BatchNormalization, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import StackEncoder
from keras_nli.models.heads import spinn_head
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class SpinnPiOptions(Options):
    """The options of `spinn_pi`.

    Attributes:
        units: The width of a node's state.
        tracker_units: The width of the tracking LSTM, which reads the tops of the stack and the
            buffer.
        classifier_units: The width of the classifier's two hidden layers.
        word_dropout: The dropout rate on the leaves, which are projected word vectors.
        dropout: The dropout rate after each batch normalisation in the classifier.

    Example:
        >>> options = keras_nli.models.SpinnPiOptions(tracker_units=32)
    """

    units: PositiveInt = 300
    tracker_units: PositiveInt = 61
    classifier_units: PositiveInt = 1024
    word_dropout: Rate = 0.08
    dropout: Rate = 0.07


@register("spinn_pi")
def spinn_pi(task: Task, options: SpinnPiOptions) -> keras.Model:
    """Encode each sentence by shifting and reducing along its parse, and match the two roots.

    Args:
        task: The sizes that come from the data.
        options: See `SpinnPiOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.SpinnPiOptions(units=4, classifier_units=8)
        >>> model = keras_nli.models.spinn_pi(task, options)
        >>> list(model.input)
        ['hypothesis_transitions', 'hypothesis_words', 'premise_transitions', 'premise_words']
    """
    leaf = Dense(2 * options.units, name="leaves")  # Each word's [h; c].
    normalise = BatchNormalization(momentum=0.9)
    drop = Dropout(options.word_dropout)
    encode = StackEncoder(options.tracker_units, name="encoder")

    sentences = zip(task.embed(), task.inputs("transitions"), strict=True)
    roots = [encode([drop(normalise(leaf(x))), transitions]) for x, transitions in sentences]
    probabilities = spinn_head(task, roots, options.classifier_units, options.dropout)
    return task.model("spinn_pi", {"probabilities": probabilities})
