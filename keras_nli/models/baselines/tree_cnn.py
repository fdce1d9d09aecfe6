"""Tree-based convolution: Mou et al. 2016, over dependencies read off binary parses."""

import keras
from keras.layers import Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import HeuristicMatch, MaskedPooling, TreeConvolution
from keras_nli.models.aligned_start import start_as_copy
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class TreeCnnOptions(Options):
    """The options of `tree_cnn`.

    Attributes:
        units: The number of the convolution's filters.
        relations: The number of relation matrices. The id of a dependent's part-of-speech tag
            chooses one, and ids past this number share the last.
        classifier_units: The width of the layer that makes each sentence's vector from its pooled
            features.
        dropout: The dropout rate on the pooled features and before the softmax layer.

    Example:
        >>> options = keras_nli.models.TreeCnnOptions(units=150)
    """

    units: PositiveInt = 300
    relations: PositiveInt = 37
    classifier_units: PositiveInt = 200
    dropout: Rate = 0.1


@register("tree_cnn", xla=True)
def tree_cnn(task: Task, options: TreeCnnOptions) -> keras.Model:
    """Convolve each word with its dependents, then pool each sentence and match the two.

    Args:
        task: The sizes that come from the data.
        options: See `TreeCnnOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.TreeCnnOptions(units=4)
        >>> model = keras_nli.models.tree_cnn(task, options)
        >>> list(model.input)
        ['hypothesis_governors', 'hypothesis_tags', 'hypothesis_words', 'premise_governors',
         'premise_tags', 'premise_words']
    """
    drop, pool = Dropout(options.dropout), MaskedPooling(["max"])
    convolve = TreeConvolution(options.units, options.relations, name="convolution")
    hidden = Dense(options.classifier_units, "relu", name="hidden")
    sentences = zip(
        task.embed(train=True), task.inputs("governors"), task.inputs("tags"), strict=True
    )
    vectors = [
        hidden(drop(pool(convolve([x, governors, tags])))) for x, governors, tags in sentences
    ]
    start_as_copy(hidden)
    return task.model("tree_cnn", {"probabilities": task.classify(drop(HeuristicMatch()(vectors)))})
