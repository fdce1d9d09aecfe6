"""Conditional encoding with word-by-word attention: Rocktäschel et al. 2015."""

import keras
from keras import ops
from keras.layers import Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import MaskedPooling, WordByWordAttention
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class AttLstmOptions(Options):
    """The options of `att_lstm`.

    Attributes:
        units: The width of the projected word vectors, of both LSTMs, of the attention and of the
            classifier's hidden layer.
        dropout: The dropout rate on the word vectors and before the softmax layer.

    Example:
        >>> options = keras_nli.models.AttLstmOptions(units=200)
    """

    units: PositiveInt = 100
    dropout: Rate = 0.1


@register("att_lstm")
def att_lstm(task: Task, options: AttLstmOptions) -> keras.Model:
    """Start a second LSTM from the premise's last cell, and attend to the premise at each word.

    Args:
        task: The sizes that come from the data.
        options: See `AttLstmOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `hypothesis_alignment`,
        `[batch, hypothesis length, premise length]`, is each hypothesis token's attention to the
        premise.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.AttLstmOptions(units=4)
        >>> model = keras_nli.models.att_lstm(task, options)
        >>> list(model.input)
        ['hypothesis_marked_words', 'premise_words']
    """
    units, drop, last = options.units, Dropout(options.dropout), MaskedPooling(["last"])
    # The hypothesis's start token serves as the paper's delimiter.
    premise_ids, _ = task.inputs("words")
    _, hypothesis_ids = task.inputs("marked_words")
    project = Dense(units, name="projection")
    premise, hypothesis = (project(drop(x)) for x in task.embed_ids([premise_ids, hypothesis_ids]))

    # The LSTM layer would use cuDNN on a GPU, and an export of it would not run on a CPU.
    first, second = (
        keras.layers.RNN(
            keras.layers.LSTMCell(units), return_sequences=True, return_state=True, name=name
        )
        for name in ("premise_reader", "hypothesis_reader")
    )
    y, _, c = first(premise)
    h, _, _ = second(hypothesis, initial_state=[ops.zeros_like(c), c], mask=hypothesis_ids > 0)
    r, weights = WordByWordAttention(units, name="attention")([y, h])

    joined = Dense(units, "tanh", use_bias=False, name="hidden")(Concatenate()([last(r), last(h)]))
    outputs = {"probabilities": task.classify(drop(joined)), "hypothesis_alignment": weights}
    return task.model("att_lstm", outputs)
