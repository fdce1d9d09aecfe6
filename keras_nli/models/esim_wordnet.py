"""ESIM with WordNet's relations.

It follows KIM (Chen et al. 2018, "Neural Natural Language Inference Models Enhanced with External
Knowledge"), without KIM's weighted pooling.
"""

import keras
from keras.layers import Concatenate, Dropout
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from keras_nli.layers import KnowledgeInference, MaskedPooling, RecurrentEncoder, WordRelations
from keras_nli.models.heads import esim_head, esim_initializer
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class EsimWordnetOptions(Options):
    """The options of `esim_wordnet`.

    Attributes:
        units: The width of each BiLSTM in each direction, of the comparisons, and of the
            classifier's hidden layer.
        dropout: The dropout rate on the word vectors, on the comparisons, and before each of the
            classifier's two layers.
        train_vectors: Whether to train pretrained word vectors further. Random ones are always
            trained.
        attraction: What is added to the alignment score of two words that WordNet relates.
        emphasis: The factor on the relation flags where they join a token's comparison. They are
            six inputs among thousands, and would otherwise have little effect early in training.
        unmatched_only: Whether a word with a synonym in the other sentence loses its other
            relations.

    Example:
        >>> options = keras_nli.models.EsimWordnetOptions(units=100, attraction=2.0)
    """

    units: PositiveInt = 300
    dropout: Rate = 0.5
    train_vectors: bool = True
    attraction: NonNegativeFloat = 5.0
    emphasis: PositiveFloat = 10.0
    unmatched_only: bool = True


@register("esim_wordnet")
def esim_wordnet(task: Task, options: EsimWordnetOptions) -> keras.Model:
    """ESIM, in which related words attract each other and their relation joins the comparison.

    Args:
        task: The sizes that come from the data. It needs the `vocabulary`, whose words are looked
            up in WordNet.
        options: See `EsimWordnetOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_alignment` and
        `hypothesis_alignment`, `[batch, length, other length]`, are each sentence's attention to
        the other.

    Example:
        >>> vocabulary = ["", "happy", "unhappy", "dog"]
        >>> task = keras_nli.models.Task(classes=3, words=4, word_width=8, vocabulary=vocabulary)
        >>> options = keras_nli.models.EsimWordnetOptions(units=4)
        >>> model = keras_nli.models.esim_wordnet(task, options)
        >>> list(model.input)
        ['hypothesis_marked_words', 'premise_marked_words']
    """
    units, drop = options.units, Dropout(options.dropout)
    encode, compose = (
        RecurrentEncoder(units, bidirectional=True, orthogonal_gates=True, name=name)
        for name in ("encoding", "composition")
    )
    relate = WordRelations(task.words, options.unmatched_only, name="relations")
    relate.set_vocabulary(task.vocabulary)
    local = KnowledgeInference(
        units,
        options.attraction,
        options.emphasis,
        kernel_initializer=esim_initializer(units),
        name="local",
    )

    encoded = encode([drop(x) for x in task.embed("marked_words", options.train_vectors)])
    compared, alignment = local([*encoded, *relate(task.inputs("marked_words"))])
    composed = compose([drop(m) for m in compared])

    v = Concatenate()([MaskedPooling(["max", "mean"])(x) for x in composed])
    probabilities = esim_head(task, v, units, drop)
    return task.model(
        "esim_wordnet", {"probabilities": probabilities, **per_side("{}_alignment", alignment)}
    )
