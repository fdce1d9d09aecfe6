"""The distance-based self-attention network: Im and Cho 2017."""

import keras
from keras import ops
from keras.layers import Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.errors import UserError
from keras_nli.layers import (
    DistanceAttention,
    FeatureAttention,
    HeuristicMatch,
    MaskedPooling,
    TokenFeatures,
)
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class DistanceAttentionOptions(Options):
    """The options of `distance_attention`.

    Attributes:
        heads: The number of attention heads, which must divide the width of the word vectors.
        classifier_units: The width of the classifier's hidden layer.
        dropout: The dropout rate inside the attention blocks and before the softmax layer.

    Example:
        >>> options = keras_nli.models.DistanceAttentionOptions(heads=10)
    """

    heads: PositiveInt = 5
    classifier_units: PositiveInt = 300
    dropout: Rate = 0.1


@register("distance_attention", xla=True)
def distance_attention(task: Task, options: DistanceAttentionOptions) -> keras.Model:
    """Read each sentence forwards and backwards with attention alone, and pool it two ways.

    Args:
        task: The sizes that come from the data.
        options: See `DistanceAttentionOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.DistanceAttentionOptions(heads=2)
        >>> model = keras_nli.models.distance_attention(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    if task.word_width % options.heads:
        raise UserError(f"model.heads must divide the word vectors' width, {task.word_width}.")
    blocks = [
        DistanceAttention(options.heads, backward, dropout=options.dropout)
        for backward in (False, True)
    ]
    states = [TokenFeatures()([block(x) for block in blocks]) for x in task.embed()]
    attend, max_pool = FeatureAttention(), MaskedPooling(["max"])
    vectors = [Concatenate()([attend(u), max_pool(u)]) for u in states]

    matched = HeuristicMatch(["p", "h", "|p-h|", "p*h"])(vectors)
    hidden = ops.relu(keras.layers.LayerNormalization()(Dense(options.classifier_units)(matched)))
    probabilities = task.classify(Dropout(options.dropout)(hidden))
    return task.model("distance_attention", {"probabilities": probabilities})
