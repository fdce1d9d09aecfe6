"""Decomposable attention: Parikh et al. 2016."""

from typing import Any

import keras
from keras.layers import Concatenate, Dense, Dropout, UnitNormalization
from pydantic import PositiveInt

from keras_nli.layers import IntraAttention, MaskedPooling, SoftAlignment, TokenFeatures
from keras_nli.models.aligned_start import start_at_self
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class DecomposableOptions(Options):
    """The options of `decomposable`.

    Attributes:
        units: The width of the projected word vectors and of every feed-forward layer.
        dropout: The dropout rate before every ReLU layer.
        intra_attention: Whether each word is first joined with a summary of its own sentence.

    Example:
        >>> options = keras_nli.models.DecomposableOptions(intra_attention=True)
    """

    units: PositiveInt = 200
    dropout: Rate = 0.2
    intra_attention: bool = False


@register("decomposable", xla=True)
def decomposable(task: Task, options: DecomposableOptions) -> keras.Model:
    """Align the sentences, compare each word with its aligned vector, and sum the comparisons.

    Args:
        task: The sizes that come from the data.
        options: See `DecomposableOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_alignment` and
        `hypothesis_alignment`, `[batch, length, other length]`, are each sentence's attention to
        the other.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.DecomposableOptions(units=4)
        >>> model = keras_nli.models.decomposable(task, options)
        >>> list(model.input)
        ['hypothesis_marked_words', 'premise_marked_words']
    """
    drop = Dropout(options.dropout)

    def feed_forward(name: str) -> Any:
        first, second = (Dense(options.units, "relu", name=f"{name}_{i}") for i in (1, 2))
        return lambda x: second(drop(first(drop(x))))

    # A word with no counterpart can align to the start or end token, as to the paper's NULL.
    project = Dense(options.units, use_bias=False, name="projection")
    normalize = UnitNormalization(dtype="float32")  # In float16, a zero vector becomes NaN.
    tokens = [project(normalize(x)) for x in task.embed("marked_words")]
    if options.intra_attention:
        keys, attend_within = feed_forward("intra"), IntraAttention()
        tokens = [attend_within([x, keys(x)]) for x in tokens]
        start_at_self(attend_within)

    f, g, h = feed_forward("attend"), feed_forward("compare"), feed_forward("aggregate")
    aligned, weights = SoftAlignment()([*tokens, *map(f, tokens)])
    compared = [g(TokenFeatures()([x, other])) for x, other in zip(tokens, aligned, strict=True)]
    v = Concatenate()([MaskedPooling(["sum"])(x) for x in compared])
    outputs = {"probabilities": task.classify(h(v)), **per_side("{}_alignment", weights)}
    return task.model("decomposable", outputs)
