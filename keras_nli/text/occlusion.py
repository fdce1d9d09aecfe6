"""Removes one word at a time from a sentence, for explaining a prediction."""

from collections.abc import Sequence
from typing import NamedTuple

from keras_nli.data.scripts import SCRIPTS_WITHOUT_SPACES, script_of


class Occlusions(NamedTuple):
    """A sentence, with and without each of its words.

    Attributes:
        words: The words, in order.
        whole: The text to compare with, which is spaced as the texts in `without` are.
        without: For each word, the text that lacks it.
    """

    words: list[str]
    whole: str
    without: list[str]


def occlude_spans(sentence: str, spans: Sequence[tuple[int, int]]) -> Occlusions:
    """Remove each span in turn, and leave the rest of the sentence as it was written."""
    words = [sentence[start:end] for start, end in spans]
    return Occlusions(words, sentence, [_join(sentence[:a], sentence[b:]) for a, b in spans])


def _join(before: str, after: str) -> str:
    """Close a gap, so that it leaves no stray space and joins no two words."""
    if not before:
        return after.lstrip()
    if before[-1].isspace() and not after[:1].isalnum():
        return before.rstrip() + after
    if _in_spaced_word(before[-1]) and _in_spaced_word(after[:1]):
        return f"{before} {after}"
    return before + after


def _in_spaced_word(character: str) -> bool:
    return character.isalnum() and script_of(character) not in SCRIPTS_WITHOUT_SPACES
