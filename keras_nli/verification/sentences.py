"""Splits a block of text into sentences, and a sentence into clauses."""

import re
import reprlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import langcodes
import sentencex

from keras_nli.errors import UserError
from keras_nli.verification.words import FUNCTION_WORDS

# sentencex takes quadratic time on some texts, such as one long Chinese paragraph, so it is given
# this many characters at a time.
_WINDOW = 2000
# It panics at a space of several bytes before a full stop, so it sees plain spaces alone.
_SPACE = re.compile(r"\s")
_DOTTED_ABBREVIATION = re.compile(r"(?:\b[^\W\d]\.){2}\s*$")
_FIRST_WORD = re.compile(r"\W*(\w*)")
# Where to cut a sentence that is too long, in order of preference.
_PAUSES = [re.compile(pause) for pause in (r"[.!?]\W?\s|[。！？\n]", r"[;:,]\s|[；：，、]", r"\s")]
_CLAUSE_END = re.compile(
    r"(?<=[,;:!?]\s)|(?<=[，；：！？—،])|(?<=\s[-–]\s)|(?<=\s)"
    r"(?=(?:but|although|though|except|because|and (?:it|they|he|she|the))\s)"
)


def language_code(language: Any) -> str:
    """The shortest code of a language, so that "deu" and "de-AT" give "de"."""
    is_valid = isinstance(language, str) and langcodes.tag_is_valid(language)
    if is_valid and (code := langcodes.Language.get(language).prefer_macrolanguage().language):
        return code
    raise UserError(
        f"The language must be a code such as en, de or zh, not {reprlib.repr(language)}."
    )


def sentence_spans(text: str, language: str, max_bytes: int) -> Iterator[tuple[int, int]]:
    """The offsets of the sentences, without the spaces around them, in linear time.

    A sentence of more than `max_bytes` in UTF-8 is cut into parts. Bytes follow the number of
    subwords across scripts more closely than characters do.
    """
    for start, end in pairwise(_sentence_edges(text, language)):
        for left, right in pairwise(_part_edges(text, start, end, max_bytes)):
            part = text[left:right]
            if stripped := part.strip():
                offset = right - len(part.lstrip())
                yield offset, offset + len(stripped)


def clauses(sentence: str) -> list[str]:
    """The parts between commas, dashes and the like. Joined, they give the sentence again."""
    return [clause for clause in _CLAUSE_END.split(sentence) if clause]


def _sentence_edges(text: str, language: str) -> Iterator[int]:
    start = 0
    yield start
    while start < len(text):
        stop = min(start + _WINDOW, len(text))
        found = sentencex.get_sentence_boundaries(language, _SPACE.sub(" ", text[start:stop]))
        edges = [start + sentence["start_index"] for sentence in found if sentence["start_index"]]
        edges = [edge for edge in edges if not _runs_on(text, edge)]
        # The window's last sentence may go on past it, so the next window starts with it.
        if stop == len(text) or not edges or edges[-1] < start + _WINDOW // 2:
            edges.append(stop)
        yield from edges
        start = edges[-1]


def _runs_on(text: str, edge: int) -> bool:
    """Whether the edge is like that in "8 a.m. Sunday". Each half may be true, and not both."""
    if not _DOTTED_ABBREVIATION.search(text, max(edge - 8, 0), edge):
        return False
    following = _FIRST_WORD.findall(text[edge : edge + 20])[0]
    return following.lower() not in FUNCTION_WORDS


def _part_edges(text: str, start: int, end: int, max_bytes: int) -> Iterator[int]:
    yield start
    while True:
        head = text[start : min(end, start + max_bytes)].encode()[:max_bytes]
        fitting = len(head.decode(errors="ignore"))
        if not text[start + fitting : end].strip():
            break
        start = _last_pause(text, start + fitting // 2, start + fitting)
        yield start
    yield end


def _last_pause(text: str, start: int, end: int) -> int:
    for pause in _PAUSES:
        if found := list(pause.finditer(text, start, end)):
            return found[-1].end()
    return end
