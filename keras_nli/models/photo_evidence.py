"""What the models that learn from captions share: how well the words fit the photo."""

from collections.abc import Sequence
from typing import Any

from keras import ops
from keras.layers import Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import MaskedPooling, RecurrentEncoder, TokenFeatures, WordRegionMatch
from keras_nli.layers.region_normalization import has_photo
from keras_nli.models.registry import Options
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate
from keras_nli.text.features import SIDES

# Cosines in a wide space are small. This brings them to the scale of the other features.
_COSINE_GAIN = 5.0


class EvidenceOptions(Options):
    """The options of the photo's matcher, and of the network that reads its scores.

    Attributes:
        units: The width of the BiLSTM over the hypothesis, in each direction, and of the
            classifier's hidden layer.
        match_units: The width of the space in which words and regions are compared.
        match_hidden_units: The width of the hidden layer that takes words to that space.
        dropout: The rate on the word vectors and in the classifier.
        match_dropout: The rate on the matcher's inputs.
        photo_dropout: The share of training pairs that are shown no photo, which teaches the model
            that a missing photo is no evidence.
    """

    units: PositiveInt = 64
    match_units: PositiveInt = 128
    match_hidden_units: PositiveInt = 256
    dropout: Rate = 0.2
    match_dropout: Rate = 0.2
    photo_dropout: Rate = 0.1


def photo_evidence(
    task: Task, options: EvidenceOptions, sides: Sequence[str], flags: Sequence[Any] = ()
) -> tuple[Any, dict[str, Any]]:
    """Read the hypothesis, with each word's match to the photo.

    Args:
        sides: The sentences to match with the photo. The last is the hypothesis.
        flags: Further features of the hypothesis's words, `[batch, length]` each.

    Returns:
        A `[batch, options.units]` vector, and the outputs that explain it. In a task without
        photos, the same network reads the words alone.
    """
    drop = Dropout(options.dropout)
    ids = dict(zip(SIDES, task.inputs("words"), strict=True))
    sentences = task.embed_ids([ids[side] for side in sides], name="matcher_words")
    words = Dense(options.units, "relu", name="evidence_words")(drop(sentences[-1]))
    word_features, sentence_features, outputs = [words, *flags], [], {}

    if task.image_shape:
        regions = task.image(options.photo_dropout)
        matcher = WordRegionMatch(
            options.match_units,
            options.match_hidden_units,
            dropout=options.match_dropout,
            dtype="float32",
            name="matcher",
        )
        matches, scores, weights = zip(*(matcher([x, regions]) for x in sentences), strict=True)
        outputs = per_side("{}_match", matches, sides) | per_side("{}_regions", weights, sides)

        # The product lets each word decide what its match means: "no dog" wants a low one.
        match = _COSINE_GAIN * ops.expand_dims(matches[-1], -1)
        word_features += [match, match * words]
        sentence_features = [_COSINE_GAIN * ops.expand_dims(score, -1) for score in scores]
        sentence_features.append(ops.expand_dims(has_photo(regions), -1))

    read = RecurrentEncoder(options.units, bidirectional=True, name="evidence_encoder")
    pooled = drop(MaskedPooling(["max", "mean"])(read(TokenFeatures()(word_features))))
    joined = Concatenate()([pooled, *sentence_features]) if sentence_features else pooled
    return Dense(options.units, "relu", name="evidence")(joined), outputs
