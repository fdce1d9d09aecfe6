"""Chooses the pairs on which we are compared with Transformers."""

import itertools
import random
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from keras_nli import Pair, read_pairs
from keras_nli.console import recording

# One pair in 50 is long, and one in 5 is awkward.
LONG_EVERY, AWKWARD_EVERY = 50, 5

# What people type and paste, but corpora have been cleaned of.
_TYPED = [
    Pair(
        "  The ﬁrst café\u00a0opened\tat 10:30…\n\nIt's \u200bclosed now 🙂👍🏽 ",
        "L'E\u0301COLE ΟΔΟΣ İstanbul ２０２４ ﾃｽﾄ\x07 isn’t   open.",
    ),
    Pair("", "A"),
    Pair("Pneumono" * 15 + " costs $1,000,000.00", " "),
]


def choose_pairs(files: Sequence[str], documents: str, count: int) -> list[Pair]:
    """`count` pairs from the files, and after them a few that no corpus has.

    The kinds of pair and the files take turns, so the start of the list is a sample of it all.

    Args:
        files: Files of ordinary pairs, in several languages.
        documents: A file whose premises are too long for an encoder.
        count: How many pairs to take from the files.
    """
    generator = random.Random(0)
    corpora = [_shuffled(file, generator) for file in files]
    ordinary = _in_turn(corpora)
    awkward = _in_turn(map(_most_awkward_first, corpora))
    long = _long_pairs(_shuffled(documents, generator))
    chosen: dict[tuple[str, str], Pair] = {}
    while (place := len(chosen)) < count:
        if place % LONG_EVERY == 0:
            pair = next(long, None)
        else:
            pair = next(awkward if place % AWKWARD_EVERY == 1 else ordinary, None)
        if pair is None:
            raise SystemExit(f"These files have too few pairs to choose {count} from.")
        chosen[pair.premise, pair.hypothesis] = pair
    return [*chosen.values(), *_TYPED]


def _shuffled(file: str, generator: random.Random) -> list[Pair]:
    with recording():  # The reader's notices are about labels, which do not matter here.
        pairs = [Pair(pair.premise, pair.hypothesis) for pair in read_pairs(file, labelled=False)]
    generator.shuffle(pairs)
    return pairs


def _in_turn(lists: Iterable[list[Pair]]) -> Iterator[Pair]:
    return (pair for turn in itertools.zip_longest(*lists) for pair in turn if pair)


def _most_awkward_first(pairs: list[Pair]) -> list[Pair]:
    """One pair for each character that is not a plain letter, starting with the rarest."""
    holders: dict[str, list[Pair]] = {}
    for pair in pairs:
        for character in dict.fromkeys(pair.premise + pair.hypothesis):
            holders.setdefault(character, []).append(pair)
    unusual = (holders[character] for character in holders if not _is_plain(character))
    return [found[-1] for found in sorted(unusual, key=len)]


def _is_plain(character: str) -> bool:
    return character.isalpha() and unicodedata.normalize("NFKD", character) == character


def _long_pairs(pairs: list[Pair]) -> Iterator[Pair]:
    """Documents as the premise, as the hypothesis and as both, since each is cut differently."""
    long = [pair for pair in pairs if len(pair.premise.split()) > 1024]
    for first, second, third in zip(long[::3], long[1::3], long[2::3], strict=False):
        yield first
        yield Pair(second.hypothesis, second.premise)
        yield Pair(third.premise, first.premise)
