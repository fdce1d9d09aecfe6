"""Chooses what the model reads of the documents: all of them, or the passages that matter."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from keras_nli.inference.pausing import pausing
from keras_nli.verification.documents import Document
from keras_nli.verification.outline import (
    COLONS,
    QUESTION_MARKS,
    is_punctuated,
    label,
    labelled,
    outline,
)
from keras_nli.verification.results import Passage
from keras_nli.verification.words import refers_back, root, stems

# These bound what the model reads, whatever the documents' length.
MAX_WHOLE_BYTES = 1200
MAX_EVIDENCE_BYTES = 1100
_MAX_PASSAGE_BYTES, _MAX_CONTEXT_BYTES = 400, 200
_MAX_MATCHES, _MAX_CLOSE_MATCHES = 6, 3
# The neighbours of the matches are added until the evidence is this long.
_FILLED_BYTES = 650
# These bound the search for one sentence.
_MAX_POSTINGS, _CANDIDATES, _CANDIDATES_PER_WORD = 20_000, 40, 2

_BIGRAM_WEIGHT = 0.5
_CONTEXT_WEIGHT = 0.7
# A term keeps this share of its weight each time that a chosen passage has it.
_WEIGHT_ONCE_FOUND = 0.4
# A passage must add at least this share of what the best one did.
_MIN_GAIN, _MIN_CLOSE_GAIN = 0.15, 0.35


@dataclass(frozen=True)
class Evidence:
    """Passages in the documents' order, the premise that they make, and whether that is all."""

    passages: list[Passage]
    premise: str
    is_whole: bool = False


@dataclass(frozen=True, slots=True)
class _Entry:
    """A passage in the index.

    Attributes:
        label: What is read before it, such as its list's lead-in.
        reading: What the model reads of it, with that label.
        size: The bytes of that.
        parents: The places of its headings, question and lead-in.
        companions: Those of the passages next to it that it cannot do without.
    """

    passage: Passage
    label: str
    reading: str
    size: int
    parents: tuple[int, ...]
    companions: tuple[int, ...]


class DocumentIndex:
    """The sentences of some documents, indexed by their words and by those of their headings.

    Attributes:
        roots: The root of every word in the documents.
    """

    def __init__(self, documents: Sequence[Document], language: str) -> None:
        self._entries: list[_Entry] = []
        self._openings: dict[str, int] = {}
        for document in documents:
            self._openings[document.source] = len(self._entries)
            self._entries += _entries(document, language, len(self._entries))
        self._is_short = sum(entry.size for entry in self._entries) <= MAX_WHOLE_BYTES
        self._places: dict[str, array[int]] = defaultdict(partial(array, "i"))
        self._stems_of_parents: dict[int, set[str]] = {}
        for place, entry in pausing(enumerate(self._entries)):
            for word in self._context_stems(entry).union(stems(entry.reading)):
                self._places[word].append(place)
        self.roots = set(map(root, self._places))

    def evidence(self, sentence: str) -> Evidence:
        places = range(len(self._entries)) if self._is_short else sorted(self._choose(sentence))
        return self._evidence(places)

    def closest_evidence(self, sentence: str) -> Evidence:
        """Only the passages that are closest in wording, with what gives them their meaning."""
        chosen: set[int] = set()
        for place in self._matches(sentence, _MIN_CLOSE_GAIN)[:_MAX_CLOSE_MATCHES]:
            self._add(chosen, [place, *self._entries[place].companions], MAX_EVIDENCE_BYTES)
        return self._evidence(sorted(chosen))

    def _evidence(self, places: Iterable[int]) -> Evidence:
        entries = [self._entries[place] for place in places]
        # A lead-in that is about to be repeated as a label is not read twice.
        readings = [
            entry.reading
            for entry, after in pairwise([*entries, None])
            if entry and not (after and entry.reading.rstrip(".:： ") == after.label)
        ]
        is_whole = len(entries) == len(self._entries)
        return Evidence([entry.passage for entry in entries], " ".join(readings), is_whole)

    def _choose(self, sentence: str) -> set[int]:
        chosen: set[int] = set()

        add = partial(self._add, chosen)
        matches = []
        for place in self._matches(sentence, _MIN_GAIN):
            entry = self._entries[place]
            # A short first sentence is often a title, which names what the others only refer to.
            opening = self._openings[entry.passage.source]
            # A question without its answer passes for a fact, so the best match always has both.
            if add(
                [place, *entry.companions], MAX_EVIDENCE_BYTES if chosen else 2 * MAX_WHOLE_BYTES
            ):
                matches.append(place)
                if self._entries[opening].size <= _MAX_CONTEXT_BYTES:
                    add([opening], MAX_EVIDENCE_BYTES)
        for distance in (1, -1, 2, -2, 3, 4):
            for place in matches or [-1]:
                if 0 <= (near := place + distance) < len(self._entries):
                    add([near, *self._entries[near].companions], _FILLED_BYTES)
        return chosen or {0}

    def _add(self, chosen: set[int], places: Iterable[int], budget: int) -> bool:
        """Add the passages and their parents to those chosen, if they all fit in the budget."""
        new = set(places)
        new.update([parent for place in new for parent in self._entries[place].parents])
        if fits := sum(self._entries[place].size for place in chosen | new) <= budget:
            chosen.update(new)
        return fits

    def _matches(self, sentence: str, min_gain: float) -> list[int]:
        """Choose passages one by one, each for the rare words that the others still lack."""
        words = stems(sentence)
        rarities = {word: self._rarity(word) for word in words if word in self._places}
        candidates = self._candidates(rarities)
        bigrams = [pair for pair in dict.fromkeys(pairwise(words)) if rarities.keys() >= set(pair)]
        weights = np.array(
            [
                *rarities.values(),
                *(_BIGRAM_WEIGHT * max(map(rarities.__getitem__, b)) for b in bigrams),
            ]
        )
        columns = {term: column for column, term in enumerate([*rarities, *bigrams])}
        has = np.zeros((len(candidates), len(columns)))
        for row, entry in enumerate(self._entries[place] for place in candidates):
            own = stems(entry.reading)
            has[row, [columns[w] for w in self._context_stems(entry) & rarities.keys()]] = (
                _CONTEXT_WEIGHT
            )
            has[row, [columns[term] for term in columns.keys() & {*own, *pairwise(own)}]] = 1

        matches: list[int] = []
        best_gain = 0.0
        while candidates and len(matches) < _MAX_MATCHES:
            gains = has @ weights
            row = int(gains.argmax())
            best_gain = max(best_gain, gains[row])
            if gains[row] <= min_gain * best_gain:
                break
            matches.append(candidates[row])
            weights[has[row] > 0] *= _WEIGHT_ONCE_FOUND
            has[row] = 0
        return matches

    def _candidates(self, rarities: dict[str, float]) -> list[int]:
        """The passages with most of these words, and the best few for each word, in order."""
        postings, room = {}, _MAX_POSTINGS
        for word in sorted(rarities, key=rarities.__getitem__, reverse=True):
            if room:
                postings[word] = np.frombuffer(self._places[word], np.intc)[:room]
                room -= len(postings[word])
        if not postings:
            return []
        places, rows = np.unique(np.concatenate(list(postings.values())), return_inverse=True)
        weights = np.concatenate([np.full(len(own), rarities[w]) for w, own in postings.items()])
        scores = np.bincount(rows, weights)
        best = set(places[np.argsort(-scores, kind="stable")[:_CANDIDATES]].tolist())
        for own in postings.values():
            order = np.argsort(-scores[np.searchsorted(places, own)], kind="stable")
            best.update(own[order[:_CANDIDATES_PER_WORD]].tolist())
        return sorted(best)

    def _context_stems(self, entry: _Entry) -> set[str]:
        for parent in entry.parents:
            if parent not in self._stems_of_parents:
                self._stems_of_parents[parent] = set(stems(self._entries[parent].reading)[-16:])
        return set().union(*(self._stems_of_parents[parent] for parent in entry.parents))

    def _rarity(self, word: str) -> float:
        """The inverse document frequency of a word, where each passage counts as a document."""
        return math.log((len(self._entries) + 1) / (len(self._places[word]) + 0.5))


def _entries(document: Document, language: str, first: int) -> list[_Entry]:
    """The document's passages, whose places start at `first`."""
    sentences = outline(document.blocks(), language, _MAX_PASSAGE_BYTES)
    entries: list[_Entry] = []
    for place, sentence in pausing(enumerate(sentences)):
        text, own_label = sentence.text, label(place, sentences)
        before = sentences[max(place - 1, 0)]
        follows_name = before.block.kind == "text" and not is_punctuated(before.text)
        is_bare = not is_punctuated(text)
        companions = []
        if before.text.endswith(QUESTION_MARKS) or refers_back(text) or follows_name:
            companions.append(place - 1)
        if text.endswith(COLONS + QUESTION_MARKS) or (is_bare and sentence.block.kind != "row"):
            companions.append(place + 1)
        if sentence.block.kind in ("item", "row") and sentence.opens_block:
            companions = [other for other in companions if other > place and not is_bare]

        reading = labelled(own_label, text)
        shown = document.text[sentence.start : sentence.end] if sentence.block.span else text
        read_as = None if reading.split() == shown.split() else reading
        if is_bare and (own_label or sentence.is_title or sentence.block.kind != "text"):
            reading += "."
        entries.append(
            _Entry(
                Passage(document.source, sentence.start, sentence.end, shown, read_as),
                own_label,
                reading,
                len(reading.encode()) + 1,
                tuple(first + p for p in sentence.parents if _is_context(entries[p])),
                tuple(first + other for other in companions if 0 <= other < len(sentences)),
            )
        )
    return entries


def _is_context(parent: _Entry) -> bool:
    return parent.size <= _MAX_CONTEXT_BYTES or parent.reading.endswith(COLONS + QUESTION_MARKS)
