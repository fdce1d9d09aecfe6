"""ESIM: Chen et al. 2017, "Enhanced LSTM for Natural Language Inference"."""

from typing import Any, Literal

import keras
from keras.layers import Concatenate, Dense, Dropout
from pydantic import Field, PositiveInt

from keras_nli.layers import LocalInference, MaskedPooling, RecurrentEncoder
from keras_nli.models.heads import esim_head, esim_initializer
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate
from keras_nli.text.features import SIDES


class EsimOptions(Options):
    """The options of `esim`.

    Attributes:
        units: The width of each BiLSTM in each direction, of the comparisons, and of the
            classifier's hidden layer.
        dropout: The dropout rate on the word vectors, on the comparisons, and before each of the
            classifier's two layers.
        train_vectors: Whether to train pretrained word vectors further. Random ones are always
            trained.
        encoder: What encodes the words. `dense` is an ablation: a ReLU layer as wide as the BiLSTM.
        composer: What composes the comparisons. `dense` is the same ablation.
        enhance: Whether a token's comparison with its aligned vector includes their difference and
            product.
        pooling: The ways in which each sentence's composed states are pooled. The results are
            joined.
        branches: The sentences whose comparisons are composed and classified. Leaving one out is
            the paper's ablation of that sentence's attention.

    Example:
        >>> options = keras_nli.models.EsimOptions(units=100, pooling=["sum"], enhance=False)
    """

    units: PositiveInt = 300
    dropout: Rate = 0.5
    train_vectors: bool = True
    encoder: Literal["bilstm", "dense"] = "bilstm"
    composer: Literal["bilstm", "dense"] = "bilstm"
    enhance: bool = True
    pooling: list[Literal["max", "mean", "sum"]] = Field(default=["max", "mean"], min_length=1)
    branches: list[Literal["premise", "hypothesis"]] = Field(
        default=["premise", "hypothesis"], min_length=1
    )


@register("esim")
def esim(task: Task, options: EsimOptions) -> keras.Model:
    """Encode both sentences, align them, compare them token by token, compose and pool.

    Args:
        task: The sizes that come from the data.
        options: See `EsimOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_alignment` and
        `hypothesis_alignment`, `[batch, length, other length]`, are each sentence's attention to
        the other.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.EsimOptions(units=4)
        >>> model = keras_nli.models.esim(task, options)
        >>> list(model.input)
        ['hypothesis_marked_words', 'premise_marked_words']
    """
    units, drop = options.units, Dropout(options.dropout)

    # Input encoding: [batch, length, 2 * units]
    words = task.embed("marked_words", train=options.train_vectors)
    encoded = _encode(options.encoder, units, "encoding", [drop(x) for x in words])

    # Local inference, m = relu(Dense([a; ã; a − ã; a ⊙ ã])): [batch, length, units]
    local = LocalInference(units, options.enhance, esim_initializer(units), name="local_inference")
    compared, alignment = local(encoded)

    # Inference composition: [batch, length, 2 * units]
    kept = [drop(m) for side, m in zip(SIDES, compared, strict=True) if side in options.branches]
    composed = _encode(options.composer, units, "composition", kept)

    # Pooling, v = [max v_a; mean v_a; max v_b; mean v_b]: [batch, 8 * units]
    pool = MaskedPooling(options.pooling)
    v = Concatenate()([pool(x) for x in composed])

    probabilities = esim_head(task, v, units, drop)
    return task.model(
        "esim", {"probabilities": probabilities, **per_side("{}_alignment", alignment)}
    )


def _encode(kind: str, units: int, name: str, sentences: list[Any]) -> list[Any]:
    """A shared BiLSTM or, as an ablation, a ReLU layer of the same output width."""
    if kind == "dense":
        dense = Dense(2 * units, "relu", kernel_initializer=esim_initializer(units), name=name)
        return [dense(x) for x in sentences]
    return RecurrentEncoder(units, bidirectional=True, orthogonal_gates=True, name=name)(sentences)
