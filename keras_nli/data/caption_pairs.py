"""Makes two-class pairs out of captions, as Zhang et al. (2018) made DanMu out of comments."""

import random
from collections.abc import Callable, Iterator, Sequence

from keras_nli.data.captions import Caption
from keras_nli.data.labels import TWO_CLASSES
from keras_nli.data.pair import Pair

# How many random swaps to try for a caption whose negative also describes its own photo.
_ATTEMPTS = 50

Fits = Callable[[int, int], bool]


def pairs_from_captions(captions: Sequence[Caption], with_premise: bool, seed: int) -> list[Pair]:
    """One entailed and one unrelated pair for each caption, photo by photo.

    The two share their photo and their premise, which is another caption of that photo. Each
    caption is the hypothesis once under each label, so no single input gives the label away.
    A caption is left out if its photo has no other to be the premise, or if no negative is left.
    """
    generator = random.Random(seed)
    by_photo: dict[str, list[Caption]] = {}
    for caption in captions:
        by_photo.setdefault(caption.image, []).append(caption)
    texts = {
        photo: {_wording(caption.text): caption.text for caption in group}
        for photo, group in by_photo.items()
    }
    groups = [
        group for photo, group in by_photo.items() if len(texts[photo]) > 1 or not with_premise
    ]
    usable = [caption for group in groups for caption in group]
    wordings = [_wording(caption.text) for caption in usable]

    def fits(index: int, negative: int) -> bool:
        return wordings[negative] not in texts[usable[index].image]

    negatives = _deal(len(usable), max(map(len, groups), default=0), fits, generator)
    premises = {photo: _next_text(distinct, generator) for photo, distinct in texts.items()}
    pairs: list[Pair] = []
    for index, negative in sorted(_fitting(negatives, fits)):
        photo = usable[index].image
        premise = premises[photo][wordings[index]] if with_premise else ""
        for hypothesis, label in zip((usable[index], usable[negative]), TWO_CLASSES, strict=True):
            pairs.append(Pair(premise, hypothesis.text, label, str(len(pairs) + 1), photo))
    return pairs


def _wording(text: str) -> str:
    """The text without the case, spaces and full stop that two copies of it may differ in."""
    return "".join(text.casefold().split()).rstrip(".。")


def _next_text(texts: dict[str, str], generator: random.Random) -> dict[str, str]:
    """Shuffle a photo's captions into a cycle, and map each wording to the next caption's text."""
    ring = generator.sample(list(texts), len(texts))
    return {ring[place - 1]: texts[wording] for place, wording in enumerate(ring)}


def _deal(count: int, largest_group: int, fits: Fits, generator: random.Random) -> list[int]:
    """A random permutation that assigns each caption a negative, a valid one wherever possible."""
    # A photo's captions are adjacent, so this shift takes each to another photo.
    negatives = [(index + largest_group) % count for index in range(count)]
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
