"""Decomposable attention: Parikh et al. 2016."""

from typing import Any

import keras
from keras.layers import Concatenate, Dense, Dropout, UnitNormalization
from pydantic import PositiveInt

from keras_nli.layers import (
    IntraAttention,
    MaskedPooling,
    SoftAlignment,
    TokenFeatures,
)
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class DecomposableOptions(Options):
    units: PositiveInt = 200
    dropout: Rate = 0.2
    intra_attention: bool = False


@register("decomposable", xla=True)
def decomposable(task: Task, options: DecomposableOptions) -> keras.Model:
    """Attend, compare, aggregate."""
    drop = Dropout(options.dropout)

    def network(name: str) -> Any:
        first, second = (Dense(options.units, "relu", name=f"{name}_{i}") for i in (1, 2))
        return lambda x: second(drop(first(drop(x))))

    # The start and end marks are the NULL that a word with no counterpart aligns to.
    project = Dense(options.units, use_bias=False, name="projection")
    normalize = UnitNormalization(dtype="float32")  # In float16, a zero vector becomes NaN.
    tokens = [project(normalize(x)) for x in task.embed("marked_words")]
    if options.intra_attention:
        keys, attend_within = network("intra"), IntraAttention()
        tokens = [attend_within([x, keys(x)]) for x in tokens]

    f, g, h = network("attend"), network("compare"), network("aggregate")
    aligned, weights = SoftAlignment()([*tokens, *map(f, tokens)])
    compared = [g(TokenFeatures()([x, other])) for x, other in zip(tokens, aligned, strict=True)]
    v = Concatenate()([MaskedPooling(["sum"])(x) for x in compared])
    outputs = {"probabilities": task.classify(h(v)), **per_side("{}_alignment", weights)}
    return task.model("decomposable", outputs)
