"""Learns and stores the preprocessor's data: the vocabulary, the alphabet, tagger and parser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli import storage
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.recipe.schema import TextSettings
from keras_nli.text.antonyms import antonym_stems
from keras_nli.text.features import PARSED, SIDES, TAGGED
from keras_nli.text.parser import learn_parser
from keras_nli.text.tagger import Tagger, learn_tags
from keras_nli.text.vectors import file_vectors
from keras_nli.text.vocabulary import RESERVED, commonest_characters, count_words


@dataclass(frozen=True)
class Tables:
    """Everything that the preprocessor needs to turn text into ids, as JSON values.

    Attributes:
        max_tokens: The length to which a sentence is truncated.
        words: The vocabulary, in the order of its ids.
        training_words: How many of the first `words` are reserved tokens or training words.
        characters: The alphabet, commonest first.
        tagger: The part-of-speech tagger's tables, from `learn_tags`.
        antonyms: Pairs of stems that are opposites.
        parser: The parser's weights.
        pieces: The vocabulary and settings of a pretrained encoder's subword tokenizer.
    """

    max_tokens: int
    words: list[str]
    training_words: int
    characters: list[str]
    tagger: dict[str, Any] | None = None
    antonyms: list[list[str]] | None = None
    parser: list[float] | None = None
    pieces: dict[str, Any] | None = None

    def save(self, path: Path) -> None:
        storage.write_json(path, {f.name: getattr(self, f.name) for f in fields(self)})

    @classmethod
    def load(cls, path: Path) -> "Tables":
        try:
            return cls(**storage.read_json(path))
        except TypeError as error:
            raise UserError(f"{path} is damaged: {error}") from None


def learn_tables(
    pairs: Sequence[Pair],
    settings: TextSettings,
    features: Sequence[str],
    seed: int,
    earlier: Tables | None = None,
    find_vectors: Callable[[list[str], TextSettings], dict[str, np.ndarray]] = file_vectors,
) -> tuple[Tables, np.ndarray, list[str]]:
    """Return the tables, an initial embedding for each word, and notices for the user.

    An `earlier` run's words stay in the vocabulary, and its characters and tags keep their ids.
    """
    sentences = [sentence for pair in pairs for sentence in (pair.premise, pair.hypothesis)]
    counts = count_words(sentences, settings.max_tokens).most_common()
    seen = [word for word, times in counts if times >= settings.min_count]

    found, width, notes = {}, settings.width, []
    if settings.vectors:
        found = find_vectors(seen, settings)
        width = len(next(iter(found.values())))
        covered = sum(word in found or word.lower() in found for word in seen)
        notes.append(
            f"{settings.vectors} has vectors for {covered:,} of {len(seen):,} training words."
        )

    words = list(dict.fromkeys([*RESERVED, *seen, *(earlier.words if earlier else ()), *found]))
    # Beside pretrained vectors, other words start as small noise, as in ESIM. With no pretrained
    # vectors, the noise is large enough to tell words apart from the first step.
    spread = 0.01 if found else 0.3
    vectors = spread * np.random.default_rng(seed).standard_normal((len(words), width), np.float32)
    for i, word in enumerate(words[len(RESERVED) :], len(RESERVED)):
        vectors[i] = found.get(word, found.get(word.lower(), vectors[i]))

    tagger = earlier.tagger if earlier else None
    if TAGGED & set(features) and not earlier:
        parses = (p for pair in pairs for p in (pair.premise_parse, pair.hypothesis_parse) if p)
        if not (tagger := learn_tags(dict.fromkeys(parses))):
            notes.append("The training pairs have no parses, so part-of-speech tags are off.")

    parser = earlier.parser if earlier else None
    if PARSED & set(features) and not parser:
        parser = _learn_parser(pairs, tagger)

    tables = Tables(
        max_tokens=settings.max_tokens,
        words=words,
        training_words=len(RESERVED) + len(seen),
        characters=earlier.characters if earlier else commonest_characters(counts),
        tagger=tagger,
        antonyms=antonym_stems() if "antonym" in features else None,
        parser=parser,
    )
    return tables, vectors, notes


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
