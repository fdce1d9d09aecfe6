"""Does this photo support this sentence? The task of SNLI-VE (Xie et al. 2019)."""

import keras

from keras_nli.models.photo_evidence import EvidenceOptions, corrected_start, photo_evidence
from keras_nli.models.registry import register
from keras_nli.models.task import Task


class VisualEntailmentOptions(EvidenceOptions):
    """The options of `visual_entailment`.

    Attributes:
        units: The width of the BiLSTM over the hypothesis, in each direction, and of the
            classifier's hidden layer.
        match_units: The width of the space in which words and regions are compared.
        match_hidden_units: The width of the hidden layer that takes words to that space.
        dropout: The rate on the word vectors and in the classifier.
        match_dropout: The rate on the matcher's inputs.
        photo_dropout: The share of training pairs that are shown no photo, which teaches the model
            that a missing photo is no evidence.

    Example:
        >>> options = keras_nli.models.VisualEntailmentOptions(match_units=64)
    """


@register("visual_entailment")
def visual_entailment(task: Task, options: VisualEntailmentOptions) -> keras.Model:
    """Score each word of the hypothesis against the photo, and read words and scores together.

    Over a backbone with a text tower, such as SigLIP, that only corrects the backbone's own answer.

    Args:
        task: The data's sizes. Without photos, the model reads the hypothesis alone.
        options: The model's sizes and dropout rates.

    Returns:
        A model of `hypothesis_words` and `image`. Beside `probabilities`, its outputs are
        `hypothesis_match` and `hypothesis_regions`, as `WordRegionMatch` gives them.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8, image_shape=(49, 16))
        >>> options = keras_nli.models.VisualEntailmentOptions(units=8)
        >>> sorted(keras_nli.models.visual_entailment(task, options).input)
        ['hypothesis_words', 'image']
    """
    evidence = photo_evidence(task, options, ["hypothesis"])
    answer = corrected_start(task, evidence) if task.calibration else task.classify(evidence.vector)
    return task.model("visual_entailment", {"probabilities": answer, **evidence.outputs})
