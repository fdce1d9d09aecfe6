"""Learns a run's vocabulary, alphabet, tagger and parser from its training pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.recipe.schema import TextSettings
from keras_nli.text.antonyms import antonym_stems
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import word_coverage_warning
from keras_nli.text.features import PARSED, RESERVED, SIDES, SUBWORDS, TAGGED
from keras_nli.text.parser import learn_parser
from keras_nli.text.tagger import Tagger, learn_tags
from keras_nli.text.vocabulary import commonest_characters, count_words


def learn_assets(
    pairs: Sequence[Pair],
    settings: TextSettings,
    features: Sequence[str],
    earlier: TextAssets | None = None,
) -> tuple[TextAssets, list[str]]:
    """Return what those features need, other than a subword tokenizer, and notices for the user.

    An `earlier` run's words stay in the vocabulary, and its characters and tags keep their ids.
    """
    if set(features) == {SUBWORDS}:
        return TextAssets(settings.max_tokens), []

    sentences = [sentence for pair in pairs for sentence in (pair.premise, pair.hypothesis)]
    counts = count_words(sentences, settings.max_tokens).most_common()
    seen = [word for word, times in counts if times >= settings.min_count]
    notes = []

    tagger = earlier.tagger if earlier else None
    if TAGGED & set(features) and not earlier:
        parses = (p for pair in pairs for p in (pair.premise_parse, pair.hypothesis_parse) if p)
        if not (tagger := learn_tags(dict.fromkeys(parses))):
            notes.append("The training pairs have no parses, so part-of-speech tags are off.")

    parser = earlier.parser if earlier else None
    if PARSED & set(features) and not parser:
        parser = _learn_parser(pairs, tagger)

    assets = TextAssets(
        max_tokens=settings.max_tokens,
        words=list(dict.fromkeys([*RESERVED, *seen, *(earlier.words if earlier else ())])),
        training_words=len(RESERVED) + len(seen),
        characters=earlier.characters if earlier else commonest_characters(counts),
        tagger=tagger,
        antonyms=antonym_stems() if "antonym" in features else None,
        parser=parser,
    )
    return assets, notes


def add_word_vectors(
    assets: TextAssets, found: Mapping[str, np.ndarray], settings: TextSettings, seed: int
) -> tuple[TextAssets, np.ndarray, list[str]]:
    """Add the words that have pretrained vectors to the vocabulary.

    Args:
        assets: What `learn_assets` returned.
        found: The vectors from `text.vectors`, by word. It is empty if there are none.
        settings: The recipe's `text` section.
        seed: The seed for the vectors of all other words.

    Returns:
        The new assets, an initial embedding for each of their words, and notices for the user.
    """
    width, notes = settings.width, []
    if found:
        width, seen = len(next(iter(found.values()))), assets.seen_words
        covered = sum(word in found or word.lower() in found for word in seen)
        notes.append(
            f"{settings.vectors} has vectors for {covered:,} of {len(seen):,} training words."
        )
        if warning := word_coverage_warning(found, seen, str(settings.vectors)):
            notes.append(warning)

    words = list(dict.fromkeys([*assets.words, *found]))
    # Beside pretrained vectors, other words start as small noise, as in ESIM. With no pretrained
    # vectors, the noise is large enough to tell words apart from the first step.
    spread = 0.01 if found else 0.3
    vectors = spread * np.random.default_rng(seed).standard_normal((len(words), width), np.float32)
    for i, word in enumerate(words[len(RESERVED) :], len(RESERVED)):
        vectors[i] = found.get(word, found.get(word.lower(), vectors[i]))
    return replace(assets, words=words), vectors, notes


def _learn_parser(pairs: Sequence[Pair], tagger: dict[str, Any] | None) -> list[float]:
    parses = (
        (getattr(p, side), getattr(p, f"{side}_binary_parse")) for p in pairs for side in SIDES
    )
    given = {sentence: parse for sentence, parse in parses if parse}
    if not (weights := learn_parser(given, Tagger(tagger), tagger["tags"] if tagger else [])):
        raise UserError(
            "This model reads syntactic trees, and no training pair has a binary parse of its "
            "words to learn them from. Add parse columns, or choose a model that needs none, such "
            "as tree_esim with model.trees=balanced."
        )
    return weights
