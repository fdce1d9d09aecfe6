"""Splits a text into sentences, which keep their offsets into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import sentencex

# sentencex takes quadratic time on some texts, such as one long Chinese paragraph, so it is given
# this many characters at a time.
_WINDOW = 2000
# Text that was wrapped for display has lines of about this many characters.
_WRAPPED_LINE = range(50, 101)
_LINE = re.compile(r"[^\r\n]+")
_LIST_MARKER = re.compile(r"(?:[-*•>]|#+|\d{1,3}[.)])\s|\|")
# Where to cut a sentence that is too long, in order of preference.
_PAUSES = [re.compile(pause) for pause in (r"[.!?]\W?\s|[。！？\n]", r"[;:,]\s|[；：，、]", r"\s")]


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a document, such that `document[start:end] == text`.

    Attributes:
        start: The offset of its first character, in Unicode code points.
        end: The offset just after its last character.
        text: The part itself.
    """

    start: int
    end: int
    text: str


def split_sentences(text: str, language: str, max_bytes: int) -> list[Passage]:
    """The text's sentences, without the spaces around them, in time linear in its length.

    A sentence of more than `max_bytes` in UTF-8 is cut into parts. Bytes follow the number of
    subwords across scripts more closely than characters do.
    """
    sentences = []
    for block_start, block_end in pairwise(_block_edges(text)):
        for start, end in pairwise(_sentence_edges(text, block_start, block_end, language)):
            for left, right in pairwise(_part_edges(text, start, end, max_bytes)):
                part = text[left:right]
                if stripped := part.strip():
                    offset = right - len(part.lstrip())
                    sentences.append(Passage(offset, offset + len(stripped), stripped))
    return sentences


def _block_edges(text: str) -> Iterator[int]:
    """Where headings, list items and paragraphs start. sentencex reads on past a line break."""
    yield 0
    for before, line in pairwise(_LINE.finditer(text)):
        opening = line[0].lstrip()
        is_wrapped = len(before[0]) in _WRAPPED_LINE or opening[:1].islower()
        if _LIST_MARKER.match(opening) or not is_wrapped:
            yield line.start()
    yield len(text)


def _sentence_edges(text: str, start: int, end: int, language: str) -> Iterator[int]:
    yield start
    while start < end:
        stop = min(start + _WINDOW, end)
        found = sentencex.get_sentence_boundaries(language, text[start:stop])
        edges = [start + sentence["start_index"] for sentence in found if sentence["start_index"]]
        # The window's last sentence may go on past it, so the next window starts with it.
        if stop == end or not edges or edges[-1] < start + _WINDOW // 2:
            edges.append(stop)
        yield from edges
        start = edges[-1]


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
