"""The gated-attention BiLSTM: Chen et al. 2017b."""

import keras
from keras.layers import Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import (
    CharacterEncoder,
    GatedAttention,
    HeuristicMatch,
    RecurrentEncoder,
    TokenFeatures,
)
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class GatedAttentionOptions(Options):
    """The options of `gated_attention`.

    Attributes:
        units: The width of each BiLSTM in each direction, and of the classifier's two hidden
            layers.
        character_filters: The number of character filters of each of the sizes 1, 3 and 5.
        dropout: The dropout rate on the token features and after each of the classifier's hidden
            layers.

    Example:
        >>> options = keras_nli.models.GatedAttentionOptions(units=600)
    """

    units: PositiveInt = 300
    character_filters: PositiveInt = 100
    dropout: Rate = 0.5


@register("gated_attention")
def gated_attention(task: Task, options: GatedAttentionOptions) -> keras.Model:
    """Encode each sentence with three stacked BiLSTMs, of which the upper two reread the tokens.

    Args:
        task: The sizes that come from the data.
        options: See `GatedAttentionOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_attention` and
        `hypothesis_attention`, `[batch, length]`, are the weights with which the tokens are pooled.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.GatedAttentionOptions(units=4)
        >>> model = keras_nli.models.gated_attention(task, options)
        >>> list(model.input)
        ['hypothesis_characters', 'hypothesis_words', 'premise_characters', 'premise_words']
    """
    units, drop, join = options.units, Dropout(options.dropout), TokenFeatures()
    spell = CharacterEncoder(
        task.characters, width=15, filters=options.character_filters, kernel_sizes=(1, 3, 5)
    )
    spelled = zip(task.embed(), task.inputs("characters"), strict=True)
    tokens = [drop(join([words, spell(ids)])) for words, ids in spelled]

    x = tokens
    for _ in range(2):
        states = RecurrentEncoder(units, bidirectional=True, orthogonal_gates=True)(x)
        x = [join([token, state]) for token, state in zip(tokens, states, strict=True)]
    vectors, weights = GatedAttention(units)(x)

    hidden = HeuristicMatch(["p", "h", "|p-h|", "p*h"])(vectors)
    for _ in range(2):
        hidden = drop(Dense(units, "relu")(hidden))
    outputs = {"probabilities": task.classify(hidden), **per_side("{}_attention", weights)}
    return task.model("gated_attention", outputs)
