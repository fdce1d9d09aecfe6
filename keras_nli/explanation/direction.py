"""Finds which way a sentence runs, and orders its tokens, which are each drawn on their own."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

_SIGNS = {"L": -1, "R": 1, "AL": 1}
_SPECIAL_TOKEN = re.compile(r"\[[A-Z]+\]|</?[a-z]+>")


def direction(tokens: Sequence[str]) -> str:
    """`rtl` if most of the letters are of a script such as Arabic or Hebrew, or else `ltr`."""
    return "rtl" if sum(map(_lean, tokens)) > 0 else "ltr"


def runs(tokens: Sequence[str], base: str) -> list[tuple[str, list[int]]]:
    """The tokens' positions in runs of one direction, such as an English name amid Arabic.

    A token with no letters takes the sentence's direction, `base`, unless it is inside a run.
    """
    directions = [base] * len(tokens)
    lettered = [(i, direction([token])) for i, token in enumerate(tokens) if _lean(token)]
    for way, run in itertools.groupby(lettered, key=lambda each: each[1]):
        places = [i for i, _ in run]
        directions[places[0] : places[-1] + 1] = [way] * (places[-1] + 1 - places[0])
    grouped = itertools.groupby(range(len(tokens)), key=directions.__getitem__)
    return [(way, list(run)) for way, run in grouped]


def left_to_right(tokens: Sequence[str], base: str | None = None) -> list[int]:
    """The positions of one line's tokens, in the order in which they stand from the left."""
    base = base or direction(tokens)
    ordered = [run[::-1] if way == "rtl" else run for way, run in runs(tokens, base)]
    return list(itertools.chain(*(ordered[::-1] if base == "rtl" else ordered)))


def _lean(token: str) -> int:
    """How many more of its letters run right to left than left to right."""
    if _SPECIAL_TOKEN.fullmatch(token):
        return 0
    return sum(_SIGNS.get(unicodedata.bidirectional(letter), 0) for letter in token)
