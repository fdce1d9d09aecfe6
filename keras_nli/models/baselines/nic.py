"""The captioning network of Vinyals et al. 2015, as Zhang et al. 2018 turn it to inference."""

import keras
from keras import ops
from keras.layers import Dense, Dropout
from pydantic import PositiveInt

from keras_nli.models.heads import iemlrn_head, relation_vector
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class NicOptions(Options):
    """The options of `nic`.

    Attributes:
        units: The width of the LSTM.
        classifier_units: The width of the classifier's hidden layer.
        dropout: The dropout rate on the word vectors, on the photo's mean region, and before each
            of the classifier's two layers.

    Example:
        >>> options = keras_nli.models.NicOptions(units=256)
    """

    units: PositiveInt = 512
    classifier_units: PositiveInt = 200
    dropout: Rate = 0.4


@register("nic")
def nic(task: Task, options: NicOptions) -> keras.Model:
    """Start an LSTM from the photo, and match its last states as IEMLRN matches its vectors.

    Args:
        task: The sizes that come from the data. With an `image_shape`, the model also reads the
            photo.
        options: See `NicOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.NicOptions(units=4)
        >>> model = keras_nli.models.nic(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    drop = Dropout(options.dropout)
    start = None
    if task.image_shape:
        photo = Dense(options.units, "tanh", name="photo")(drop(ops.mean(task.image(), axis=1)))
        start = [photo, ops.zeros_like(photo)]
    # The LSTM layer would use cuDNN on a GPU, and an export of it would not run on a CPU.
    encode = keras.layers.RNN(keras.layers.LSTMCell(options.units), name="encoder")
    # Keras does not pass the mask on by itself when an RNN is given an initial state.
    sentences = zip(task.embed(), task.inputs("words"), strict=True)
    p, h = (encode(drop(x), initial_state=start, mask=ids > 0) for x, ids in sentences)
    relation = relation_vector(p, h, "final")
    probabilities = iemlrn_head(task, relation, options.classifier_units, drop, "final")
    return task.model("nic", {"probabilities": probabilities})
