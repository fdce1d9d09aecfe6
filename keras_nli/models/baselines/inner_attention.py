"""A BiLSTM with inner attention: Liu et al. 2016."""

import keras
from keras.layers import Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import AttentivePooling, HeuristicMatch, MaskedPooling, RecurrentEncoder
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class InnerAttentionOptions(Options):
    """The options of `inner_attention`.

    Attributes:
        units: The width of the BiLSTM, in each direction.
        classifier_units: The width of the classifier's hidden layer.
        dropout: The dropout rate before each of the classifier's two layers.

    Example:
        >>> options = keras_nli.models.InnerAttentionOptions(units=150)
    """

    units: PositiveInt = 300
    classifier_units: PositiveInt = 256
    dropout: Rate = 0.25


@register("inner_attention")
def inner_attention(task: Task, options: InnerAttentionOptions) -> keras.Model:
    """Pool each sentence's BiLSTM states by attention, with their mean as the query.

    Args:
        task: The sizes that come from the data.
        options: See `InnerAttentionOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_attention` and
        `hypothesis_attention`, `[batch, length]`, are the weights with which the tokens are pooled.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.InnerAttentionOptions(units=4)
        >>> model = keras_nli.models.inner_attention(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    states = RecurrentEncoder(options.units, bidirectional=True, name="encoder")(task.embed())
    mean, attend = MaskedPooling(["mean"]), AttentivePooling(2 * options.units, "tanh")
    vectors, weights = zip(*(attend([y, mean(y)]) for y in states), strict=True)

    drop = Dropout(options.dropout)
    hidden = Dense(options.classifier_units, "tanh")(drop(HeuristicMatch()(list(vectors))))
    outputs = {"probabilities": task.classify(drop(hidden)), **per_side("{}_attention", weights)}
    return task.model("inner_attention", outputs)
