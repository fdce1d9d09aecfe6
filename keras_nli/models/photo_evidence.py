"""What the models that learn from captions share: how well the words fit the photo."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from keras import ops
from keras.layers import Activation, Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import MaskedPooling, RecurrentEncoder, TokenFeatures, WordRegionMatch
from keras_nli.layers.region_normalization import has_photo
from keras_nli.layers.starting_answer import SentenceMatch, StartingAnswer
from keras_nli.models.registry import Options
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate
from keras_nli.text.features import SIDES

# `fit` finds by this name the layer to whose output it fits the starting answer.
SENTENCE_MATCH = "sentence_match"

# Cosines in a wide space are small. This brings them to the scale of the other features.
_COSINE_GAIN = 5.0
# And this does the same for log-odds, which are large.
_LOG_ODDS_GAIN = 0.5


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


class Evidence(NamedTuple):
    """What a photo says about a hypothesis.

    Attributes:
        vector: `[batch, units]`.
        outputs: The outputs that explain it.
        log_odds: The backbone's own answer, `[batch]`, if it has a text tower.
    """

    vector: Any
    outputs: dict[str, Any]
    log_odds: Any = None


def photo_evidence(
    task: Task, options: EvidenceOptions, sides: Sequence[str], flags: Sequence[Any] = ()
) -> Evidence:
    """Read the hypothesis, with each word's match to the photo. Without photos, read it alone.

    Args:
        sides: The sentences to match with the photo. The last is the hypothesis.
        flags: Further features of the hypothesis's words, `[batch, length]` each.
    """
    drop = Dropout(options.dropout)
    ids = dict(zip(SIDES, task.inputs("words"), strict=True))
    sentences = task.embed_ids([ids[side] for side in sides], name="matcher_words")
    words = Dense(options.units, "relu", name="evidence_words")(drop(sentences[-1]))
    word_features, outputs, log_odds = [words, *flags], {}, None
    sentence_features: list[Any] = []

    if task.image_shape:
        regions = task.image(options.photo_dropout)
        if task.calibration:
            log_odds, regions, sentence_features = _tower_evidence(task, options, regions)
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
        sentence_features += [_COSINE_GAIN * ops.expand_dims(score, -1) for score in scores]
        sentence_features.append(ops.expand_dims(has_photo(regions), -1))

    read = RecurrentEncoder(options.units, bidirectional=True, name="evidence_encoder")
    pooled = drop(MaskedPooling(["max", "mean"])(read(TokenFeatures()(word_features))))
    joined = Concatenate()([pooled, *sentence_features]) if sentence_features else pooled
    return Evidence(Dense(options.units, "relu", name="evidence")(joined), outputs, log_odds)


def corrected_start(task: Task, evidence: Evidence, other_logits: Any = None) -> Any:
    """Probabilities that are the backbone's own at first, until the evidence corrects them."""
    correct = Dense(
        task.classes, kernel_initializer="zeros", dtype="float32", name="evidence_classes"
    )
    correction = correct(evidence.vector)
    if other_logits is not None:
        correction += other_logits
    start = StartingAnswer(task.classes, dtype="float32", name="start_classes")
    return Activation("softmax", dtype="float32")(start([evidence.log_odds, correction]))


def _tower_evidence(task: Task, options: EvidenceOptions, regions: Any) -> tuple[Any, Any, list]:
    """The backbone's own log-odds, the regions that the matcher may see, and sentence features."""
    assert task.calibration
    photo, sentence, polarity = task.tower_vectors()
    seen = has_photo(regions)  # Training hides some photos.
    match = SentenceMatch(**asdict(task.calibration), dtype="float32", name=SENTENCE_MATCH)
    log_odds = match([photo * seen[:, None], sentence, polarity])

    # A denial's words match the very photo that refutes it, so it is judged by its log-odds alone.
    affirmed = (seen * ops.relu(polarity))[:, None]
    meaning = Dropout(options.dropout)(sentence * affirmed * sentence.shape[-1] ** 0.5)
    features = [
        _LOG_ODDS_GAIN * log_odds[:, None],
        Dense(options.units, "relu", name="evidence_sentence")(meaning),
    ]
    return log_odds, regions * affirmed[:, None], features
