"""Handcrafted features: the lexicalised classifier of Bowman et al. 2015."""

import keras
from keras.layers import Dense
from pydantic import NonNegativeFloat, PositiveInt

from keras_nli.layers import HashedFeatures, OverlapFeatures
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task


class HandcraftedOptions(Options):
    """The options of `handcrafted`.

    Attributes:
        buckets: The number of weights for each class, into which the words and pairs of words are
            hashed.
        l2: The factor on the squares of the hashed weights that a pair uses, which are added to the
            loss.

    Example:
        >>> options = keras_nli.models.HandcraftedOptions(buckets=2**20)
    """

    buckets: PositiveInt = 2**22
    l2: NonNegativeFloat = 1e-3


@register("handcrafted")
def handcrafted(task: Task, options: HandcraftedOptions) -> keras.Model:
    """Fit a softmax regression to word overlap, and to hashed words and pairs of words.

    Args:
        task: The sizes that come from the data.
        options: See `HandcraftedOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.HandcraftedOptions(buckets=1024)
        >>> model = keras_nli.models.handcrafted(task, options)
        >>> list(model.input)
        ['hypothesis_hashes', 'hypothesis_tags', 'hypothesis_word_classes', 'premise_hashes',
         'premise_tags']
    """
    words = task.inputs("hashes")
    _, hypothesis_classes = task.inputs("word_classes")
    overlap = OverlapFeatures()([*words, hypothesis_classes])
    hashed = HashedFeatures(task.classes, options.buckets, options.l2, name="hashed_classes")
    overlap_logits = Dense(task.classes, name="overlap_classes")(overlap)
    logits = overlap_logits + hashed([*words, *task.inputs("tags")])
    probabilities = keras.layers.Activation("softmax", dtype="float32")(logits)
    return task.model("handcrafted", {"probabilities": probabilities})
