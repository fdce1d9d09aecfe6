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
_STEM_LETTERS = 5
# A date, an amount or a name is the detail that a claim most often adds to its source.
_NUMBER_WEIGHT, _NAME_WEIGHT = 3, 2
_BIGRAM_SHARE = 0.25


def stems(text: str) -> list[str]:
    """The first letters of each word, without case or accents. Numbers are kept whole."""
    return [word if word[0].isdigit() else word.casefold()[:_STEM_LETTERS] for word in _words(text)]


def word_overlap(sentence: str, passages: Iterable[str]) -> float:
    """How much of the sentence's wording is in the passages, from 0 to 1.

    It is a weighted mean of two shares: of the sentence's words, and of its bigrams.
    """
    words, known = stems(sentence), [stems(passage) for passage in passages]
    if not words:
        return 0.0
    known_words = {word for passage in known for word in passage}
    weights = [_weight(word, place) for place, word in enumerate(_words(sentence))]
    found = [weight for word, weight in zip(words, weights, strict=True) if word in known_words]
    word_share = sum(found) / sum(weights)
    if len(words) == 1:
        return word_share
    known_bigrams = {bigram for passage in known for bigram in pairwise(passage)}
    bigram_share = sum(bigram in known_bigrams for bigram in pairwise(words)) / (len(words) - 1)
    return (1 - _BIGRAM_SHARE) * word_share + _BIGRAM_SHARE * bigram_share


def _words(text: str) -> list[str]:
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
