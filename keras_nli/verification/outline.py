"""Cuts a document into sentences, and links each to the ones that give it its meaning."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from keras_nli.inference.pausing import pausing
from keras_nli.verification.formats.blocks import Block
from keras_nli.verification.formats.markdown import visible_text
from keras_nli.verification.sentences import clauses, sentence_spans

_MAX_TITLE_CHARACTERS = 80
_MAX_PARENTS = 3
_BLOCKS_OF_AN_ANSWER = 3
_PUNCTUATED = re.compile(r"[.!?:;,。！？：；，؟।][\"”’')\]]*$")
_OPEN_VERB = re.compile(r"(?:\b(?:not|never|cannot|ever|to|that)|n['’]t|^avoid)$", re.I)
# Headings that deny their items, although a model does not take them to.
_DENIALS = [
    (re.compile(r"don['’]?t['’]?s", re.I), "Do not"),
    (re.compile(r"(?:\w+ )?(?:myth|misconception)s?", re.I), "It is not true that"),
]
_AMOUNT = re.compile(r"\W?\d.{0,30}")
COLONS, QUESTION_MARKS = (":", "："), ("?", "？", "؟")

# A block is under each earlier one of a lower rank that is still open. Headings have their levels.
_TITLE, _QUESTION, _LEAD_IN, _LIST = 7, 8, 9, 10


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, a heading or a row.

    Attributes:
        start: Its offset in the document, or else in the text that was extracted from that.
        end: The offset just after it.
        text: What a reader sees of it.
        block: The block that it is part of.
        opens_block: Whether it is the first sentence there.
        parents: The places of its headings, question, lead-in and outer items, outermost first.
        is_title: Whether it is a heading, or a line that serves as one.
    """

    start: int
    end: int
    text: str
    block: Block
    opens_block: bool
    parents: tuple[int, ...] = ()
    is_title: bool = False


def outline(blocks: Sequence[Block], language: str, max_bytes: int) -> list[Sentence]:
    """The sentences of the blocks, in order."""
    groups = [own for own in _sentences_by_block(blocks, language, max_bytes) if own]
    sentences: list[Sentence] = []
    scopes: list[_Scope] = []
    for own, following in pausing(pairwise([*groups, []])):
        block, first = own[0].block, len(sentences)
        rank = _rank(own, following)
        while scopes and not scopes[-1].holds(own, rank, sentences):
            scopes.pop()
        parents = tuple(scope.place for scope in scopes[-_MAX_PARENTS:])
        for scope in scopes[-_MAX_PARENTS:]:
            scope.blocks += 1
        is_title = rank <= _TITLE
        for sentence in pausing(own):
            # The parts of a long row all need its first, which names it.
            in_row = (first,) if block.kind == "row" and not sentence.opens_block else ()
            sentences.append(replace(sentence, parents=parents + in_row, is_title=is_title))
        if rank in (_QUESTION, _LEAD_IN) or own[-1].text.endswith(COLONS):
            scopes.append(_Scope(len(sentences) - 1, rank))
        elif is_title or block.kind != "text":
            scopes.append(_Scope(first, rank))
    return sentences


def label(place: int, sentences: Sequence[Sentence]) -> str:
    """The few words to read before a sentence each time, such as the "Do not" of its list.

    A model that reads the lead-in once applies it to the first item alone.
    """
    sentence, before = sentences[place], sentences[max(place - 1, 0)]
    if _is_amount(sentence) and _is_bare_line(before) and not _is_amount(before):
        return before.text
    is_short = len(sentence.block.text) <= _MAX_TITLE_CHARACTERS
    parts: list[str] = []
    if sentence.is_title or not sentence.opens_block:
        return ""
    for parent in (sentences[other] for other in reversed(sentence.parents)):
        is_lead_in = parent.text.endswith(COLONS)
        is_name = len(parent.text) <= _MAX_TITLE_CHARACTERS and not _PUNCTUATED.search(parent.text)
        applies = sentence.block.kind != "text" or is_short or (is_lead_in and not parent.is_title)
        if not (applies and (is_lead_in or is_name)) or parent.block.kind == "row":
            break
        parts.insert(0, _ending(parent.text.rstrip(":： ")))
        if parent.block.kind != "item":
            break
    found = ": ".join(parts)
    if sentence.block.kind == "item" and ":" not in sentence.text:
        return next((spelled for name, spelled in _DENIALS if name.fullmatch(found)), found)
    return found


def labelled(label: str, text: str) -> str:
    """The text after its label. Where the two make one sentence, no colon is left to split it."""
    if _OPEN_VERB.search(label) and text[1:2].islower():
        return f"{label} {text[0].lower()}{text[1:]}"
    return f"{label}: {text}" if label else text


def is_punctuated(text: str) -> bool:
    return bool(_PUNCTUATED.search(text[-6:]))


def _is_bare_line(sentence: Sentence) -> bool:
    is_short = len(sentence.block.text) <= _MAX_TITLE_CHARACTERS
    return sentence.block.kind == "text" and is_short and not is_punctuated(sentence.text)


def _is_amount(sentence: Sentence) -> bool:
    """Whether it is a line such as "6 euros", which a form or a copied table has under its name."""
    return _is_bare_line(sentence) and bool(_AMOUNT.fullmatch(sentence.text))


def _ending(lead_in: str) -> str:
    """The last clauses of a lead-in, as far as they are short."""
    parts = clauses(lead_in)
    while len(parts) > 1 and sum(map(len, parts)) > _MAX_TITLE_CHARACTERS:
        del parts[0]
    return " ".join("".join(parts)[-2 * _MAX_TITLE_CHARACTERS :].split()[-16:])


@dataclass(slots=True)
class _Scope:
    """A sentence that later blocks may be under, and how many are so far."""

    place: int
    rank: int
    blocks: int = 0

    def holds(self, own: list[Sentence], rank: int, before: list[Sentence]) -> bool:
        block, last = own[0].block, before[-1].block
        if rank <= self.rank:
            # Of two lead-ins with nothing between them, the first is over the second.
            return rank == self.rank == _LEAD_IN and not self.blocks
        if self.rank < _QUESTION or block.kind != "text" or block.level or not self.blocks:
            return self.rank < _LIST or block.level > 0
        if self.rank == _QUESTION:
            return self.blocks < _BLOCKS_OF_AN_ANSWER
        # A list without bullets ends where its spacing changes, or where prose starts again.
        is_like_last = last.kind == "text" and block.opens_paragraph == last.opens_paragraph
        is_line = not block.opens_paragraph or (len(own) == 1 and before[-1].opens_block)
        return self.rank == _LEAD_IN and is_line and (is_like_last or not block.opens_paragraph)


def _rank(own: list[Sentence], following: list[Sentence]) -> int:
    block, text = own[0].block, own[-1].text
    if block.kind == "heading":
        return block.level
    if block.kind == "item":
        return _LIST + 2 * block.level
    plain = _LIST + 2 * block.level + 1
    if block.kind == "row" or block.level or not following:
        return plain
    starts_list = following[0].block.kind in ("item", "row")
    if text.endswith(QUESTION_MARKS):
        return _QUESTION
    if text.endswith(COLONS):
        return _LEAD_IN
    is_name = len(block.text) <= _MAX_TITLE_CHARACTERS and not is_punctuated(text) and len(own) == 1
    if is_name and (starts_list or is_punctuated(following[-1].text)) and ": " not in text:
        return _TITLE
    return _LEAD_IN if starts_list and block.opens_paragraph else plain


def _sentences_by_block(
    blocks: Sequence[Block], language: str, max_bytes: int
) -> Iterator[list[Sentence]]:
    extracted = 0
    for block in blocks:
        offset = block.span[0] if block.span else extracted
        extracted += len(block.text) + 1
        is_whole = block.kind == "row" and len(block.text.encode()) <= max_bytes
        spans = (
            [(0, len(block.text))] if is_whole else sentence_spans(block.text, language, max_bytes)
        )
        own: list[Sentence] = []
        for start, end in pausing(spans):
            part = block.text[start:end]
            if text := visible_text(part) if block.span else " ".join(part.split()):
                in_row = block.span if block.kind == "row" else None
                own.append(
                    Sentence(*in_row or (offset + start, offset + end), text, block, not own)
                )
        yield own
