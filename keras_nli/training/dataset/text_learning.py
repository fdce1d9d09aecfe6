"""Learns what turns text into a model's inputs: a vocabulary with its vectors, or a tokenizer."""

from collections.abc import Sequence

import numpy as np

from keras_nli.console import stage
from keras_nli.data.pair import Pair
from keras_nli.encoders.encoder import Encoder
from keras_nli.encoders.tokenizers import vectors_coverage_warning, with_tokenizer
from keras_nli.encoders.word_vectors import encoder_vectors
from keras_nli.recipe.schema import INHERITED, TextSettings
from keras_nli.storage import hub
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import coverage_warning
from keras_nli.text.learning import add_word_vectors, learn_assets
from keras_nli.text.vectors import file_vectors
from keras_nli.training.warm_start import EarlierRun


@stage("Learning the vocabulary")
def learn_text(
    pairs: Sequence[Pair],
    settings: TextSettings,
    features: Sequence[str],
    seed: int,
    encoder: Encoder | None = None,
    earlier: EarlierRun | None = None,
) -> tuple[TextAssets, np.ndarray, list[str]]:
    """Return the assets that those features need, each word's initial vector, and notices.

    The vocabulary of an `earlier` run is extended, and its vectors' width is kept.
    """
    if earlier and earlier.word_width:
        settings = settings.model_copy(update={"width": earlier.word_width})
    assets, notes = learn_assets(pairs, settings, features, earlier.assets if earlier else None)
    found = _find_vectors(assets.seen_words, settings, earlier) if assets.words else {}
    assets, vectors, vector_notes = add_word_vectors(assets, found, settings, seed)
    notes += vector_notes
    source = str(settings.vectors)
    if found and hub.is_encoder(source) and (warning := vectors_coverage_warning(source, pairs)):
        notes.append(warning)
    if encoder:
        assets = with_tokenizer(assets, encoder.source, encoder.max_length)
    if warning := coverage_warning(assets, pairs):
        notes.append(warning)
    return assets, vectors, notes


def _find_vectors(
    words: list[str], settings: TextSettings, earlier: EarlierRun | None
) -> dict[str, np.ndarray]:
    """Pretrained vectors for those words, and for the commonest words of `text.vectors`."""
    if not settings.vectors:
        return {}
    if earlier and settings.vectors == INHERITED:
        return earlier.word_vectors()
    if hub.is_encoder(settings.vectors):
        return encoder_vectors(settings.vectors, words, settings.extra_words, settings.width)
    return file_vectors(words, settings)
