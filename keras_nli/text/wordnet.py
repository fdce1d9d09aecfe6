"""Looks up word senses and their relations in WordNet 3.0, whose notice is in WORDNET_LICENSE."""

import functools
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

# The columns of `WordNet.relations`, which `layers.WordRelations` reads.
COLUMNS = {"senses": 4, "parents": 8, "ancestors": 24, "opposites": 4, "first_parents": 2}

# WordNet lists many of these as rare nouns: "a" is a vitamin, and "are" a unit of area.
FUNCTION_WORDS = frozenset(
    """a about am an and another any are as at be been being both but by can could did do does
    doing during each for from had has have having he her here him his i if in into is it its
    itself may me might my no not of on one onto or our she should so some than that the their
    them there these they this those to us very was we were what when where which while who whose
    will with would you your""".split()  # noqa: SIM905
)

_ENDINGS = {
    "n": [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    "v": [("s", ""), ("es", ""), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    "a": [("er", ""), ("er", "e"), ("est", ""), ("est", "e")],
}
_ANCESTOR_DEPTH = 8


class WordNet:
    """WordNet's senses (synsets), numbered from 1, with their hypernyms (parents) and antonyms."""

    def __init__(self) -> None:
        text = gzip.decompress(Path(__file__).with_name("wordnet.json.gz").read_bytes())
        database = json.loads(text)
        self.part_of_speech: str = database["parts"]
        self.parents: list[list[int]] = database["parents"]
        self._senses: dict[str, list[int]] = database["senses"]
        self._counts: dict[str, list[int]] = database["counts"]
        self._irregular: dict[str, list[list[str]]] = database["irregular"]
        self._opposites: dict[str, list[int]] = database["opposites"]

    def senses(self, word: str) -> list[int]:
        """The commonest senses of the word and of its possible lemmas, most frequent first."""
        if (word := word.lower()) in FUNCTION_WORDS:
            return []
        stems = [
            [word.removesuffix(ending) + restored, part]
            for part, endings in _ENDINGS.items()
            for ending, restored in endings
            if word.endswith(ending) and len(word) > len(ending) + 1
        ]
        counts: dict[int, int] = {}
        for lemma, part in [[word, ""], *self._irregular.get(word, []), *stems]:
            seen = self._counts.get(lemma, [])
            for i, sense in enumerate(self._senses.get(lemma, [])):
                if part in ("", self.part_of_speech[sense]):
                    counts.setdefault(sense, seen[i] if i < len(seen) else 0)
        return sorted(counts, key=lambda sense: -counts[sense])[: COLUMNS["senses"]]

    def is_lemma(self, word: str, sense: int) -> bool:
        """Whether the word has that sense as it stands, and not as a form of another word."""
        return sense in self._senses.get(word, ())

    def is_common(self, word: str) -> bool:
        """Whether it occurs in the texts that WordNet's authors tagged."""
        return word in self._counts

    def opposites(self, sense: int) -> list[int]:
        return self._opposites.get(str(sense), [])

    def relations(self, words: Sequence[str]) -> np.ndarray:
        """For each word, a row of senses in the `COLUMNS`, padded with 0."""
        rows = np.zeros((len(words), sum(COLUMNS.values())), np.int32)
        for row, word in zip(rows, words, strict=True):
            senses = self.senses(word)
            parents = generation = self._parents_of(senses)
            ancestors: list[int] = []
            for _ in range(_ANCESTOR_DEPTH):
                ancestors += generation
                generation = self._parents_of(generation)
            opposites = [other for sense in senses for other in self.opposites(sense)]
            columns = senses, parents, ancestors, opposites, self._parents_of(senses[:1])
            start = 0
            for found, width in zip(columns, COLUMNS.values(), strict=True):
                kept = list(dict.fromkeys(found))[:width]
                row[start : start + len(kept)] = kept
                start += width
        return rows

    @functools.cached_property
    def children(self) -> dict[int, list[int]]:
        return _inverse(enumerate(self.parents))

    @functools.cached_property
    def words(self) -> dict[int, list[str]]:
        """For each sense, the words that have it as their first or second sense."""
        return _inverse((word, senses[:2]) for word, senses in self._senses.items())

    def _parents_of(self, senses: Iterable[int]) -> list[int]:
        return list(dict.fromkeys(parent for sense in senses for parent in self.parents[sense]))


def _inverse(entries: Iterable[tuple]) -> dict:
    inverse = defaultdict(list)
    for key, values in entries:
        for value in values:
            inverse[value].append(key)
    return inverse


@functools.cache
def wordnet() -> WordNet:
    return WordNet()
