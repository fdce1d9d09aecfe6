"""The match-LSTM: Wang and Jiang 2016."""

import keras
from keras.layers import Dropout
from pydantic import PositiveInt

from keras_nli.layers import MaskedPooling, MatchLSTM, RecurrentEncoder
from keras_nli.models.aligned_start import start_additive
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class MlstmOptions(Options):
    """The options of `mlstm`.

    Attributes:
        units: The width of the encoding LSTM and of the match-LSTM.
        dropout: The dropout rate on the word vectors.

    Example:
        >>> options = keras_nli.models.MlstmOptions(units=150)
    """

    units: PositiveInt = 300
    dropout: Rate = 0.3


@register("mlstm")
def mlstm(task: Task, options: MlstmOptions) -> keras.Model:
    """Match each hypothesis word with the premise in turn, and classify the last match.

    Args:
        task: The sizes that come from the data.
        options: See `MlstmOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `hypothesis_alignment`,
        `[batch, hypothesis length, premise length]`, is each hypothesis token's attention to the
        premise.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.MlstmOptions(units=4)
        >>> model = keras_nli.models.mlstm(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    drop = Dropout(options.dropout)
    states = RecurrentEncoder(options.units, name="encoder")([drop(x) for x in task.embed()])
    match = MatchLSTM(options.units, name="match")
    matches, weights = match(states)
    start_additive(match.score, match.keys, match.word_query, match.state_query, gain=2)
    probabilities = task.classify(MaskedPooling(["last"])(matches))
    return task.model("mlstm", {"probabilities": probabilities, "hypothesis_alignment": weights})
