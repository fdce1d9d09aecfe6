"""The re-read LSTM: Sha et al. 2016."""

import keras
from keras.layers import Dropout
from pydantic import Field

from keras_nli.layers import MaskedPooling, RecurrentEncoder, RereadLSTM, TokenFeatures
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class RereadLstmOptions(Options):
    """The options of `reread_lstm`.

    Attributes:
        units: The width of the re-read LSTM in each direction. It must be even, because each
            direction of the premise's BiLSTM has half of it.
        dropout: The dropout rate on the word vectors and before the softmax layer.

    Example:
        >>> options = keras_nli.models.RereadLstmOptions(units=150)
    """

    units: int = Field(default=300, gt=0, multiple_of=2)
    dropout: Rate = 0.2


@register("reread_lstm")
def reread_lstm(task: Task, options: RereadLstmOptions) -> keras.Model:
    """Read the hypothesis in both directions, rereading the premise after every word.

    Args:
        task: The sizes that come from the data.
        options: See `RereadLstmOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `hypothesis_alignment`,
        `[batch, hypothesis length, premise length]`, is each hypothesis token's attention to the
        premise, in the forward direction. Row t depends only on the words before t.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.RereadLstmOptions(units=4)
        >>> model = keras_nli.models.reread_lstm(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    units, drop = options.units, Dropout(options.dropout)
    premise, hypothesis = map(drop, task.embed())
    states = RecurrentEncoder(units // 2, bidirectional=True, name="premise_reader")(premise)
    forward, weights = RereadLSTM(units, name="forward")([states, hypothesis])
    backward, _ = RereadLSTM(units, backward=True, name="backward")([states, hypothesis])
    probabilities = task.classify(
        drop(MaskedPooling(["mean"])(TokenFeatures()([forward, backward])))
    )
    return task.model(
        "reread_lstm", {"probabilities": probabilities, "hypothesis_alignment": weights}
    )
