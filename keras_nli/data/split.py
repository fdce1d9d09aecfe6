"""Holds out validation pairs that share no premise and no photo with the rest."""

import random
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError


def hold_out(pairs: Sequence[Pair], share: float, seed: int) -> tuple[list[Pair], list[Pair]]:
    """The kept pairs and the held-out ones, about `share` of all, each in the original order."""
    if not 0 < share < 1:
        raise UserError(f"The share of pairs to hold out must be between 0 and 1, not {share}.")
    groups = _groups(pairs)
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


def _groups(pairs: Sequence[Pair]) -> list[list[int]]:
    """The positions of pairs that are connected through premises or photos."""
    first: dict[tuple[str, object], int] = {}
    links = []
    for index, pair in enumerate(pairs):
        shared = {"premise": " ".join(pair.premise.casefold().split()), "photo": pair.image}
        links += [
            (index, first.setdefault((kind, key), index)) for kind, key in shared.items() if key
        ]
    ends = np.array(links, dtype=int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(len(pairs), len(pairs)))
    groups: dict[int, list[int]] = {}
    for index, group in enumerate(connected_components(graph, directed=False)[1].tolist()):
        groups.setdefault(group, []).append(index)
    return list(groups.values())
