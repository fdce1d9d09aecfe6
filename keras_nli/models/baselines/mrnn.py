"""The multimodal RNN of Mao et al. 2014, as Zhang et al. 2018 turn it to inference."""

from typing import Any

import keras
from keras import ops
from keras.layers import Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import AdditiveCell, MaskedPooling
from keras_nli.models.heads import iemlrn_head, relation_vector
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class MrnnOptions(Options):
    """The options of `mrnn`.

    Attributes:
        units: The width of the projected word vectors and of the recurrent state.
        multimodal_units: The width of the multimodal layer, whose output is the sentence's vector.
        classifier_units: The width of the classifier's hidden layer.
        dropout: The dropout rate on the word vectors, on the photo's mean region, and before each
            of the classifier's two layers.

    Example:
        >>> options = keras_nli.models.MrnnOptions(multimodal_units=256)
    """

    units: PositiveInt = 256
    multimodal_units: PositiveInt = 512
    classifier_units: PositiveInt = 200
    dropout: Rate = 0.4


@register("mrnn")
def mrnn(task: Task, options: MrnnOptions) -> keras.Model:
    """Join the last word, the recurrent state and the photo in one multimodal layer.

    Args:
        task: The sizes that come from the data. With an `image_shape`, the model also reads the
            photo.
        options: See `MrnnOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.MrnnOptions(units=4, multimodal_units=8)
        >>> model = keras_nli.models.mrnn(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    drop, last = Dropout(options.dropout), MaskedPooling(["last"])
    word_layer = Dense(options.units, name="word")
    recur = keras.layers.RNN(AdditiveCell(options.units), name="recurrence")
    multimodal = Dense(options.multimodal_units, name="multimodal")
    photo = [drop(ops.mean(task.image(), axis=1))] if task.image_shape else []

    def encode(sentence: Any) -> Any:
        w = word_layer(drop(sentence))
        joined = multimodal(Concatenate()([last(w), recur(w), *photo]))
        return 1.7159 * ops.tanh(joined * (2 / 3))  # LeCun's scaled tanh.

    p, h = map(encode, task.embed())
    relation = relation_vector(p, h, "final")
    probabilities = iemlrn_head(task, relation, options.classifier_units, drop, "final")
    return task.model("mrnn", {"probabilities": probabilities})
