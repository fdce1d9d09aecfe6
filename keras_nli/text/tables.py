"""The earlier names of `assets` and `learning`, until their callers have moved."""

from typing import Any

from keras_nli.text.assets import TextAssets as Tables
from keras_nli.text.learning import add_word_vectors, learn_assets
from keras_nli.text.vectors import file_vectors


def learn_tables(
    pairs: Any,
    settings: Any,
    features: Any,
    seed: int,
    earlier: Tables | None = None,
    find_vectors: Any = file_vectors,
) -> Any:
    assets, notes = learn_assets(pairs, settings, features, earlier)
    found = find_vectors(assets.seen_words, settings) if settings.vectors and assets.words else {}
    assets, vectors, more = add_word_vectors(assets, found, settings, seed)
    return assets, vectors, more + notes
