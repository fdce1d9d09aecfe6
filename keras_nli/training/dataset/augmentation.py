"""Data augmentation: makes new, unlabelled pairs for a teacher to label in distillation.

They are made from the training sentences and WordNet, and from nothing else.
"""

import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from keras_nli.console import notice
from keras_nli.data.pair import Pair
from keras_nli.recipe.schema import Distillation
from keras_nli.text.wordnet import FUNCTION_WORDS, wordnet

_WORD = re.compile(r"(?<![\w'-])[A-Za-z]{2,}(?![\w'-])")
_ARTICLE = re.compile(r"\b([Aa])n? $")
_TRIES_A_PAIR = 20
# How many substitutes absent from the training sentences to keep, for each word and relation.
_NEW_WORDS = 3


class Substitution(NamedTuple):
    """A sentence with one word replaced. `relation` is how the new word relates to the old one."""

    sentence: str
    old: str
    new: str
    relation: str


def augmented(
    train: list[Pair], unlabelled: list[Pair], settings: Distillation, seed: int
) -> list[Pair]:
    """The pairs that the teacher alone will label: the user's own, and then those made here."""
    added = {"unlabelled": [replace(pair, label=None) for pair in unlabelled]}
    if settings.re_paired or settings.substituted or settings.swapped:
        maker = PairMaker(train, seed)
        added["re-paired"] = maker.re_paired(round(settings.re_paired * len(train)))
        added["substituted"] = maker.substituted(round(settings.substituted * len(train)))
        added["swapped"] = maker.swapped(round(settings.swapped * len(train)))
    if counts := [f"{len(pairs):,} {kind}" for kind, pairs in added.items() if pairs]:
        notice(f"Pairs for the teacher: {len(train):,} given, {', '.join(counts)}.")
    return [pair for pairs in added.values() for pair in pairs]


class PairMaker:
    """Makes new pairs by recombining the training sentences, or by replacing one word.

    With the same seed, a larger count extends the same list of pairs, so the labels that the
    teacher has already given can be reused.
    """

    def __init__(self, pairs: Sequence[Pair], seed: int) -> None:
        self._pairs, self._seed = pairs, seed
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._by_premise: dict[str, list[str]] = defaultdict(list)
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._between: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for row, pair in enumerate(pairs):
            self._by_premise[pair.premise].append(pair.hypothesis)
            for word in dict.fromkeys(_content_words(pair.hypothesis)):
                self._holders[word].append(row)
            for word in _WORD.findall(pair.premise)[1:] + _WORD.findall(pair.hypothesis)[1:]:
                self._spellings[word.lower()][word] += 1
        for sentence in dict.fromkeys(s for pair in pairs for s in (pair.premise, pair.hypothesis)):
            for place, neighbours in _slots(sentence):
                self._between[neighbours][place[0]] += 1
        self._substitutes: dict[str, dict[str, list[str]]] = {}

    def re_paired(self, count: int) -> list[Pair]:
        return self._new(count, "re-paired", self._re_pair)

    def substituted(self, count: int) -> list[Pair]:
        return self._new(count, "substituted", partial(self._changed, self.substitute))

    def swapped(self, count: int) -> list[Pair]:
        return self._new(count, "swapped", partial(self._changed, self.swap))

    def substitute(self, sentence: str, rng: random.Random) -> Substitution | None:
        """Replace one word with a related word from WordNet. Rarer words are chosen more often."""
        places = [m for m in _WORD.finditer(sentence) if self._relatives(m[0].lower())]
        if not places:
            return None
        weights = [(1 + self._spellings[m[0].lower()].total()) ** -0.5 for m in places]
        (place,) = rng.choices(places, weights)
        relation, words = rng.choice(list(self._relatives(place[0].lower()).items()))
        new = rng.choice(words)
        return _replace(place, next(iter(self._spellings[new].most_common(1)), [new])[0], relation)

    def swap(self, sentence: str, rng: random.Random) -> Substitution | None:
        """Replace one word with another that occurs between the same neighbours in training."""
        slots = [slot for slot in _slots(sentence) if len(self._between[slot[1]]) > 1]
        if not slots:
            return None
        place, neighbours = rng.choice(slots)
        seen = self._between[neighbours]
        (new,) = rng.choices(list(seen), [count**0.5 for count in seen.values()])
        return _replace(place, new, "same slot") if new.lower() != place[0].lower() else None

    def _new(
        self, count: int, kind: str, make: Callable[..., tuple[str, str] | None]
    ) -> list[Pair]:
        rng = random.Random(f"{kind} {self._seed}")
        seen = {(pair.premise, pair.hypothesis) for pair in self._pairs}

        def unseen() -> Iterator[Pair]:
            for _ in range(_TRIES_A_PAIR * count):
                pair = rng.choice(self._pairs)
                if (sentences := make(pair, rng)) and sentences not in seen:
                    seen.add(sentences)
                    yield Pair(*sentences, image=pair.image)

        return list(itertools.islice(unseen(), count))

    def _re_pair(self, pair: Pair, rng: random.Random) -> tuple[str, str]:
        """Make a new pair out of existing sentences, in one of three ways.

        The hypothesis is paired with a hypothesis of the same premise, or the two sentences swap
        roles, or the premise is paired with a similar hypothesis of another premise.
        """
        words = [word for word in _content_words(pair.premise) if word in self._holders]
        way = rng.random()
        if way < 0.15:
            return pair.hypothesis, rng.choice(self._by_premise[pair.premise])
        if way < 0.3 or not words:
            return pair.hypothesis, pair.premise
        # A random hypothesis would nearly always contradict, so take the most similar of several.
        rows = [rng.choice(self._holders[rng.choice(words)]) for _ in range(30)]
        others = [self._pairs[r].hypothesis for r in rows if self._pairs[r].premise != pair.premise]

        def nearness(sentence: str) -> float:
            theirs = _content_words(sentence)
            return sum(word in words for word in theirs) / (len(theirs) + 1)

        return pair.premise, max(others or [pair.hypothesis], key=nearness)

    def _changed(
        self, change: Callable[..., Substitution | None], pair: Pair, rng: random.Random
    ) -> tuple[str, str] | None:
        """Apply `change` to the hypothesis, or pair a sentence with a changed copy of itself."""
        first, second = rng.choice(
            [(pair.premise, pair.hypothesis), (pair.premise,) * 2, (pair.hypothesis,) * 2]
        )
        changed = change(second, rng)
        return changed and (first, changed.sentence)

    def _relatives(self, word: str) -> dict[str, list[str]]:
        if word not in self._substitutes:
            net = wordnet()
            sense = next(iter(net.senses(word)), 0)
            parents = net.parents[sense]
            related = {
                "synonym": [sense],
                "antonym": net.opposites(sense),
                "hypernym": parents,
                "hyponym": net.children[sense],
                "shared parent": [s for p in parents for s in net.children[p] if s != sense],
            }
            # A form such as "running" is left alone, since its relatives would not be inflected.
            found = related.items() if net.is_lemma(word, sense) else ()
            words = {relation: self._words(senses, word) for relation, senses in found}
            self._substitutes[word] = {relation: each for relation, each in words.items() if each}
        return self._substitutes[word]

    def _words(self, senses: list[int], other_than: str) -> list[str]:
        net = wordnet()
        words = dict.fromkeys(w for s in senses for w in net.words[s] if _WORD.fullmatch(w))
        usable = [w for w in words if w != other_than and w not in FUNCTION_WORDS]
        new = [word for word in usable if not self._spellings[word] and net.is_common(word)]
        return [word for word in usable if self._spellings[word]] + new[:_NEW_WORDS]


def _replace(place: re.Match[str], word: str, relation: str) -> Substitution:
    spelled = word.capitalize() if place.start() == 0 else word
    article = r"\1n " if word[0].lower() in "aeiou" else r"\1 "
    before = _ARTICLE.sub(article, place.string[: place.start()])
    sentence = before + spelled + place.string[place.end() :]
    return Substitution(sentence, place[0].lower(), word.lower(), relation)


def _slots(sentence: str) -> Iterator[tuple[re.Match[str], tuple[str, str]]]:
    """Each content word, and the words on either side of it."""
    for place in _WORD.finditer(sentence):
        if place[0].lower() not in FUNCTION_WORDS:
            before, after = sentence[: place.start()].split(), sentence[place.end() :].split()
            yield place, ("".join(before[-1:]).lower(), "".join(after[:1]).lower())


def _content_words(sentence: str) -> list[str]:
    return [word for word in _WORD.findall(sentence.lower()) if word not in FUNCTION_WORDS]
