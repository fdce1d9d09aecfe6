"""Groups a model's tokens into content words, whose attention over the photo is worth drawing."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from keras_nli.text.wordnet import FUNCTION_WORDS

_ENGLISH_FUNCTION_WORDS = FUNCTION_WORDS | set(
    """above across after against all along around before behind below beside between down near
    next off out over through together toward towards under up""".split()  # noqa: SIM905
)
_CHINESE_FUNCTION_CHARACTERS = set(
    "的了着是在有和与也都就很真正不没一个这那位些他她它我你们上里吗呢啊吧把被已"
)

# This pattern matches the letters that `_kind` returns. Chinese has no spaces, and most of its
# words have two characters, so a run between function characters is cut into twos. An odd character
# joins the last of them.
_WORD = re.compile(r"w+(?:'w+)*|cc(?:c(?!c))?|c|k+")


@dataclass(frozen=True)
class Word:
    """A word as the sentence has it, and the positions of the tokens that spell it."""

    text: str
    positions: list[int]


def content_words(sentence: str, tokens: Sequence[str]) -> list[Word]:
    """The sentence's words, without punctuation, function words and repeats.

    Tokens may be words, subwords or characters. Special tokens belong to no word.
    """
    sentence = unicodedata.normalize("NFKC", sentence)
    starts = _token_starts(sentence, tokens)
    # The model may have cut the sentence, so words are sought only up to its last token.
    end = max((start + len(tokens[i]) for start, i in starts.items()), default=0)
    words: dict[str, Word] = {}
    for found in _WORD.finditer("".join(map(_kind, sentence[:end]))):
        text = sentence[found.start() : found.end()]
        positions = [starts[place] for place in range(*found.span()) if place in starts]
        if positions and not _is_function_word(text):
            words.setdefault(text.lower(), Word(text, positions))
    return list(words.values())


def _token_starts(sentence: str, tokens: Sequence[str]) -> dict[int, int]:
    """Map the character offset at which each token starts to the token's index."""
    folded, starts, cursor = _fold(sentence), {}, 0
    for position, token in enumerate(tokens):
        spelling = _fold(unicodedata.normalize("NFKC", token.removeprefix("##")))
        if any(map(str.isalnum, spelling)) and (start := folded.find(spelling, cursor)) >= 0:
            starts[start] = position
            cursor = start + len(spelling)
    return starts


def _fold(text: str) -> str:
    """Remove case and accents, as an uncased tokenizer does, keeping the text's length."""
    return "".join(unicodedata.normalize("NFD", character)[0].lower()[0] for character in text)


def _kind(character: str) -> str:
    """`c` for a Chinese character, `k` for katakana, `w` for other parts of a word, or a space."""
    name = unicodedata.name(character, "")
    if character in "'\N{RIGHT SINGLE QUOTATION MARK}":
        return "'"
    if character in _CHINESE_FUNCTION_CHARACTERS or name.startswith("HIRAGANA"):
        return " "
    if name.startswith("CJK"):
        return "c"
    if name.startswith("KATAKANA"):
        return "k"
    return "w" if unicodedata.category(character)[0] in "LMN" else " "


def _is_function_word(word: str) -> bool:
    stem, _, ending = word.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").partition("'")
    return stem in _ENGLISH_FUNCTION_WORDS or ending == "t"  # As in "isn't".
