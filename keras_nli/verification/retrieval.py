"""Finds the few sentences of a document that bear on a sentence of a claim."""

import math
from collections import defaultdict
from itertools import pairwise

import numpy as np

from keras_nli.verification.sentences import Passage, split_sentences
from keras_nli.verification.words import stems, word_overlap

# These bound what the model reads, whatever the document's length.
MAX_PASSAGES = 6
MAX_EVIDENCE_BYTES = 900
_MAX_PASSAGE_BYTES = 400

# A short first sentence is often a title, which names what later sentences only refer to.
_MAX_TITLE_BYTES = 150
_BIGRAM_WEIGHT = 0.5
# A term keeps this share of its weight each time that a chosen passage has it.
_WEIGHT_ONCE_FOUND = 0.4
# A passage must add at least this share of what the best one did.
_MIN_GAIN = 0.15
# Below this word overlap a claim may be a paraphrase, whose source cannot be found by its words.
_WEAK_OVERLAP = 0.4


class DocumentIndex:
    """A document's sentences, indexed by their words."""

    def __init__(self, document: str, language: str) -> None:
        self.document = document
        self._passages = split_sentences(document, language, _MAX_PASSAGE_BYTES)
        self._sizes = np.array([len(passage.text.encode()) for passage in self._passages])
        self._spaced_stems: list[str] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, passage in enumerate(self._passages):
            words = stems(passage.text)
            self._spaced_stems.append(f" {' '.join(words)} ")
            for word in set(words):
                self._places[word].append(place)

    def evidence(self, sentence: str) -> list[Passage]:
        """The passages to judge the sentence against, in the document's order."""
        if not self._passages:
            return []
        found = [self._passages[place] for place in sorted(self._covering(sentence))]
        overlap = word_overlap(sentence, (passage.text for passage in found))
        opening = self._opening()
        is_short = len(opening) == len(self._passages)
        if overlap == 0 or (is_short and overlap < _WEAK_OVERLAP):
            return opening
        return found

    def _opening(self) -> list[Passage]:
        fitting = self._sizes[:MAX_PASSAGES].cumsum() <= MAX_EVIDENCE_BYTES
        return self._passages[: fitting.sum()]

    def _covering(self, sentence: str) -> list[int]:
        """Choose passages one by one, each for the rare words that the others still lack."""
        weights, places = self._terms(sentence)
        chosen = [0] if self._sizes[0] < _MAX_TITLE_BYTES else []
        best_gain = 0.0
        while len(chosen) < MAX_PASSAGES:
            gains = np.zeros(len(self._passages))
            for term, weight in weights.items():
                gains[places[term]] += weight
            gains[chosen] = 0
            gains[self._sizes > MAX_EVIDENCE_BYTES - self._sizes[chosen].sum()] = 0
            place = int(gains.argmax())
            best_gain = max(best_gain, gains[place])
            if gains[place] == 0 or gains[place] < _MIN_GAIN * best_gain:
                break
            chosen.append(place)
            for term in weights:
                if place in places[term]:
                    weights[term] *= _WEIGHT_ONCE_FOUND
        return chosen

    def _terms(self, sentence: str) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """The weight of each word and bigram of the sentence, and the passages that have it."""
        words = stems(sentence)
        places = {word: self._places.get(word, []) for word in words}
        weights = {word: self._rarity(places[word]) for word in places}
        for first, second in pairwise(words):
            bigram = f" {first} {second} "
            candidates = min(places[first], places[second], key=len)
            places[bigram] = [place for place in candidates if bigram in self._spaced_stems[place]]
            weights[bigram] = _BIGRAM_WEIGHT * self._rarity(places[bigram])
        return weights, {term: np.array(found, int) for term, found in places.items()}

    def _rarity(self, places: list[int]) -> float:
        """The inverse document frequency of a term, where each passage counts as a document."""
        return math.log((len(self._passages) + 1) / (len(places) + 0.5))
