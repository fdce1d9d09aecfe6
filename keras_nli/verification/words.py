"""Reduces text in any script to word stems, and measures how many two texts share."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from keras_nli.data.scripts import CHINESE_OR_JAPANESE

# In scripts that put no spaces between words, each character is taken as a word.
_UNSPACED = CHINESE_OR_JAPANESE + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_STEM_LETTERS, _ROOT_LETTERS = 5, 4
# A date, an amount or a name is the detail that a claim most often adds to its source.
_NUMBER_WEIGHT, _NAME_WEIGHT = 3, 2
_BIGRAM_SHARE = 0.25
_UNSPACED_WORD = re.compile(f"[{_UNSPACED}]")
_WORDS_PER_CHARACTER = 0.4


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


AUXILIARY_VERBS = word_set(
    "am is are was were has have had do does did can cannot could may might must shall should "
    "will would isn aren wasn weren hasn haven don doesn didn couldn won ist sind hat haben est "
    "sont es son"
)
FUNCTION_WORDS = AUXILIARY_VERBS | word_set(
    "a an the this that these those some any such other another each i me my we us our you your "
    "he him his she her it its they them their there here who whom whose which what when where "
    "why how and or but if as so than then also too very just of in on at to for from by with "
    "about into be been being s t d m ll re ve however although while because der die das den dem "
    "des ein eine einen und oder zu von mit fur auf im ich sie wir ihnen le la les l un une du de "
    "et ou au aux pour je vous nous el los las una y o en para por con del que lo te il gli di e "
    "per os um uma da het een van"
)
_PRONOUNS = word_set(
    "he she it they him her them his its their this these those both latter former er sie es sein "
    "seine ihre dieser diese dieses il elle ils elles ella ellos su sus ele ela hij zij он она "
    "оно они его ее их 他 她 它 其 这 彼"
)
_EMPTY_IT = re.compile(r"\bit(?: is|'s|’s) (?:\w+ ){1,2}(?:to|that)\b", re.I)


def stems(text: str) -> list[str]:
    """The first letters of each word, without case or accents. Numbers are kept whole."""
    return [stem(word) for word in words_of(text)]


def stem(word: str) -> str:
    if word[0].isdigit():
        return word
    word = word.casefold()
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LETTERS]


def refers_back(sentence: str) -> bool:
    """Whether a pronoun comes so early, or in so short a sentence, that its noun must be before."""
    words = words_of(_EMPTY_IT.sub("", sentence).lower())
    return not _PRONOUNS.isdisjoint(words if len(words) <= 10 else words[:4])


def root(word_stem: str) -> str:
    """A stem cut shorter still, so that "cooked" is no new word beside "cook"."""
    return word_stem if word_stem[0].isdigit() else word_stem[:_ROOT_LETTERS]


def length_in_words(words: Iterable[str]) -> float:
    """The number of words, where a character of a script without spaces is a part of one."""
    return sum(_WORDS_PER_CHARACTER if _UNSPACED_WORD.match(word) else 1 for word in words)


def word_overlap(sentence: str, evidence: str) -> float:
    """How much of the sentence's wording is in the evidence, from 0 to 1.

    It is a weighted mean of two shares: of the sentence's words, and of its bigrams.
    """
    words, known = stems(sentence), stems(evidence)
    if not words:
        return 0.0
    known_words = set(known)
    weights = [_weight(word, place) for place, word in enumerate(words_of(sentence))]
    found = [weight for word, weight in zip(words, weights, strict=True) if word in known_words]
    word_share = sum(found) / sum(weights)
    if len(words) == 1:
        return word_share
    known_bigrams = set(pairwise(known))
    bigram_share = sum(bigram in known_bigrams for bigram in pairwise(words)) / (len(words) - 1)
    return (1 - _BIGRAM_SHARE) * word_share + _BIGRAM_SHARE * bigram_share


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).translate(_combining_marks())
    return _WORD.findall(text)


def _weight(word: str, place: int) -> int:
    if word[0].isdigit():
        return _NUMBER_WEIGHT
    return _NAME_WEIGHT if place and word[0].isupper() else 1


@cache
def _combining_marks() -> dict[int, None]:
    return {code: None for code in range(0x10000) if unicodedata.category(chr(code))[0] == "M"}
