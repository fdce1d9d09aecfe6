"""The Neural Semantic Encoder: Munkhdalai and Yu 2016a."""

import keras
from keras.layers import Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import HeuristicMatch, RecurrentEncoder, SemanticEncoder
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class NseOptions(Options):
    """The options of `nse`.

    Attributes:
        classifier_units: The width of the classifier's hidden layer. The encoder is as wide as the
            word vectors.
        dropout: The dropout rate before the reading LSTM, the writing LSTM and the softmax layer.

    Example:
        >>> options = keras_nli.models.NseOptions(classifier_units=512)
    """

    classifier_units: PositiveInt = 1024
    dropout: Rate = 0.3


@register("nse")
def nse(task: Task, options: NseOptions) -> keras.Model:
    """Encode each sentence by reading and rewriting a memory that starts as its word vectors.

    Args:
        task: The sizes that come from the data.
        options: See `NseOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.NseOptions(classifier_units=8)
        >>> model = keras_nli.models.nse(task, options)
        >>> list(model.input)
        ['hypothesis_words', 'premise_words']
    """
    drop, words = Dropout(options.dropout), task.embed()
    keys = RecurrentEncoder(task.word_width, name="read")([drop(x) for x in words])
    encode = SemanticEncoder(options.dropout, name="encoder")
    matched = HeuristicMatch()([encode([x, o]) for x, o in zip(words, keys, strict=True)])
    hidden = Dense(options.classifier_units, "relu", name="hidden")(matched)
    return task.model("nse", {"probabilities": task.classify(drop(hidden))})
