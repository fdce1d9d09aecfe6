"""Holds out validation pairs that share no sentence and no photo with the rest."""

import posixpath
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
import scipy  # It loads each submodule on first use, which most commands never come to.

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError

# A sentence is common if more than this many training premises or photos have it.
_COMMON = 3
# The same photo may be named with or without its extension, and Flickr8k's hash.
_PHOTO_ENDING = re.compile(r"(_[0-9a-f]{10})?(\.[a-z]{3,4})?$")

# What two pairs may have in common: ("sentence", its wording) or ("photo", its name).
Link = tuple[str, object]
KeptAndHeld = tuple[list[Pair], list[Pair]]


def hold_out(pairs: Sequence[Pair], share: float, seed: int) -> KeptAndHeld:
    """The kept pairs and the held-out ones, about `share` of all, each in the original order.

    No photo is on both sides, and no sentence, whether as a premise or as a hypothesis. Where most
    pairs are linked in groups too large to hold out, the pairs that join the two sides are left
    out of both. Only if that leaves too little, as when a few hypotheses stand for classes, may the
    sides share hypotheses.
    """
    groups = _groups(pairs, links)
    if 2 * sum(len(group) for group in groups if len(group) <= share * len(pairs)) > len(pairs):
        return _draw(pairs, groups, share, seed)
    kept, held = _draw(pairs, _groups(pairs, _subject), share, seed)
    kept, fewer_held = _unlinked(kept, held)
    if kept and 2 * len(fewer_held) >= len(held):
        return kept, fewer_held
    return hold_out_by_premise(pairs, share, seed)


def hold_out_by_premise(pairs: Sequence[Pair], share: float, seed: int) -> KeptAndHeld:
    """Hold out pairs that share no premise and no photo with the rest.

    Runs from before format 3 were split in exactly this way, and resume with the same split.
    """

    def premise_and_photo(pair: Pair) -> list[Link]:
        both = {"sentence": " ".join(pair.premise.casefold().split()), "photo": pair.image}
        return [link for link in both.items() if link[1]]

    return _draw(pairs, _groups(pairs, premise_and_photo), share, seed)


def links(pair: Pair) -> list[Link]:
    """A pair's photo, premise and hypothesis, in that order and as far as it has them."""
    photo = pair.image
    if isinstance(photo, str) and photo:
        photo = _PHOTO_ENDING.sub("", posixpath.normpath(photo.replace("\\", "/")).casefold())
    sentences = [("sentence", wording(text)) for text in (pair.premise, pair.hypothesis)]
    return [link for link in [("photo", photo), *sentences] if link[1]]


def all_links(pairs: Iterable[Pair]) -> set[Link]:
    return set(chain.from_iterable(map(links, pairs)))


def wording(text: str) -> str:
    """The text without the case, spaces and full stop that two copies of it may differ in."""
    return "".join(text.casefold().split()).rstrip(".。")


def _subject(pair: Pair) -> list[Link]:
    """What a pair is about: its photo, or else its premise."""
    return links(pair)[:1]


def _unlinked(kept: list[Pair], held: list[Pair]) -> KeptAndHeld:
    """Leave out the pairs that link the two sides.

    They go from the training side, so that validation keeps its mix of labels. A common sentence
    would take many training pairs with it, so its validation pairs go instead.
    """
    wanted = all_links(held)
    uses = {(link, *_subject(pair)) for pair in kept for link in links(pair) if link in wanted}
    subjects = Counter(link for link, _ in uses)
    held = [pair for pair in held if all(subjects[link] <= _COMMON for link in links(pair))]
    taken = all_links(held)
    return [pair for pair in kept if taken.isdisjoint(links(pair))], held


def _draw(pairs: Sequence[Pair], groups: list[list[int]], share: float, seed: int) -> KeptAndHeld:
    """Hold out whole groups, in a random order."""
    if len(groups) < 2:
        raise UserError(
            f"Cannot hold out validation pairs: the {len(pairs):,} training pairs are all linked "
            "by shared premises or photos. Give a file of other pairs as data.validation."
        )
    random.Random(seed).shuffle(groups)
    wanted = share * len(pairs)
    held: set[int] = set()
    for group in groups:
        # Take a group only if that brings the count nearer to the one wanted.
        if len(held) + len(group) / 2 < wanted and len(held) + len(group) < len(pairs):
            held.update(group)
    if not held:
        smallest = min(groups, key=len)
        held.update(smallest)
    return (
        [pair for index, pair in enumerate(pairs) if index not in held],
        [pair for index, pair in enumerate(pairs) if index in held],
    )


def _groups(pairs: Sequence[Pair], links_of: Callable[[Pair], list[Link]]) -> list[list[int]]:
    """The positions of the pairs in each group that those links connect."""
    first: dict[Link, int] = {}
    edges = [
        (index, first.setdefault(link, index))
        for index, pair in enumerate(pairs)
        for link in links_of(pair)
    ]
    ends = np.array(edges, dtype=int).reshape(-1, 2).T
    graph = scipy.sparse.coo_array(
        (np.ones(len(edges)), tuple(ends)), shape=(len(pairs), len(pairs))
    )
    groups: dict[int, list[int]] = {}
    _, components = scipy.sparse.csgraph.connected_components(graph, directed=False)
    for index, group in enumerate(components.tolist()):
        groups.setdefault(group, []).append(index)
    return list(groups.values())
