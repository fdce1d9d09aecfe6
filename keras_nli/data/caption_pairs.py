"""Makes two-class pairs out of captions, as Zhang et al. (2018) made DanMu out of comments."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from keras_nli.data.captions import Caption
from keras_nli.data.labels import TWO_CLASSES
from keras_nli.data.pair import Pair
from keras_nli.data.split import wording

# How many random swaps to try for a caption whose negative also describes its own photo.
_ATTEMPTS = 50
# Negatives are dealt within random groups of photos, so that a group can be held out whole.
_PHOTOS_IN_A_GROUP = 10

Fits = Callable[[int, int], bool]


def pairs_from_captions(captions: Sequence[Caption], with_premise: bool, seed: int) -> list[Pair]:
    """One entailed and one unrelated pair for each caption, photo by photo.

    The two share their photo and their premise, which is another caption of that photo. Each
    caption is the hypothesis once under each label, so no single input gives the label away.
    A caption is left out if its photo has no other to be the premise, or if no negative is left.
    """
    generator = random.Random(seed)
    texts: dict[str, dict[str, str]] = {}
    for caption in captions:
        texts.setdefault(caption.image, {})[wording(caption.text)] = caption.text
    by_photo: dict[str, list[Caption]] = {}
    for caption in captions:
        if len(texts[caption.image]) > 1 or not with_premise:
            by_photo.setdefault(caption.image, []).append(caption)

    # A photo with far more captions than the rest of its group would run out of negatives.
    photos = sorted(generator.sample(list(by_photo), len(by_photo)), key=lambda p: len(by_photo[p]))
    negatives: dict[str, list[tuple[Caption, Caption]]] = {photo: [] for photo in by_photo}
    for group in np.array_split(photos, max(len(photos) // _PHOTOS_IN_A_GROUP, 1)):
        members = [caption for photo in group for caption in by_photo[photo]]
        for caption, negative in _with_negatives(members, texts, generator):
            negatives[caption.image].append((caption, negative))

    pairs: list[Pair] = []
    for photo, chosen in negatives.items():
        premises = _next_text(texts[photo], generator)
        for caption, negative in chosen:
            premise = premises[wording(caption.text)] if with_premise else ""
            for hypothesis, label in zip((caption, negative), TWO_CLASSES, strict=True):
                pairs.append(Pair(premise, hypothesis.text, label, str(len(pairs) + 1), photo))
    return pairs


def _with_negatives(
    captions: list[Caption], texts: dict[str, dict[str, str]], generator: random.Random
) -> list[tuple[Caption, Caption]]:
    """Each caption with another of these, which is not among the `texts` of its own photo."""
    wordings = [wording(caption.text) for caption in captions]

    def fits(index: int, negative: int) -> bool:
        return wordings[negative] not in texts[captions[index].image]

    most_of_a_photo = max(Counter(caption.image for caption in captions).values(), default=0)
    dealt = _deal(len(captions), most_of_a_photo, fits, generator)
    return [(captions[own], captions[other]) for own, other in sorted(_fitting(dealt, fits))]


def _next_text(texts: dict[str, str], generator: random.Random) -> dict[str, str]:
    """Shuffle a photo's captions into a cycle, and map each wording to the next caption's text."""
    ring = generator.sample(list(texts), len(texts))
    return {ring[place - 1]: texts[key] for place, key in enumerate(ring)}


def _deal(count: int, most_of_a_photo: int, fits: Fits, generator: random.Random) -> list[int]:
    """A random permutation that assigns each caption a negative, a valid one wherever possible."""
    # A photo's captions are adjacent, so this shift takes each to another photo.
    negatives = [(index + most_of_a_photo) % count for index in range(count)]
    for index in 3 * list(range(count)):
        for _ in range(_ATTEMPTS):
            other = generator.randrange(count)
            if fits(index, negatives[other]) and fits(other, negatives[index]):
                negatives[index], negatives[other] = negatives[other], negatives[index]
            if fits(index, negatives[index]):
                break
    return negatives


def _fitting(negatives: list[int], fits: Fits) -> Iterator[tuple[int, int]]:
    """Yield each caption's index with its negative's, leaving out the invalid assignments.

    Captions are removed from the permutation's cycles, so one that is left out is no other
    caption's negative either. That keeps the labels balanced.
    """
    visited: set[int] = set()
    for index, current in enumerate(negatives):
        if not fits(index, current):
            continue
        cycle: list[int] = []
        while current not in visited:
            visited.add(current)
            if not cycle or fits(cycle[-1], current):
                cycle.append(current)
            current = negatives[current]
        while cycle and not fits(cycle[-1], cycle[0]):
            cycle.pop()
        yield from zip(cycle, cycle[1:] + cycle[:1], strict=True)
