"""Groups a stream of pairs into chunks, which are bounded both in rows and in bytes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from keras_nli.data.pair import Pair
from keras_nli.data.photos import UnusablePhoto

_MAX_PAIRS = 4096
_MAX_BYTES = 64 * 2**20
# Text is held several times over while it is read, encoded and tokenized.
_BYTES_PER_CHARACTER = 4


@dataclass(frozen=True)
class Chunk:
    """What a scorer is given at a time. It sorts them by length to make batches.

    Attributes:
        pairs: The pairs, as a scorer takes them.
        photo_problems: Why a row's photo had to be left out.
        missing_photos: The name of a row's photo, if there is no such file.
    """

    pairs: list[Pair] = field(default_factory=list)
    photo_problems: dict[int, str] = field(default_factory=dict)
    missing_photos: dict[int, str] = field(default_factory=dict)


def chunks(pairs: Iterable[Pair], as_scored: Callable[[Pair], Pair]) -> Iterator[Chunk]:
    """Group the pairs. Each Pillow image is encoded as it arrives, before it can be closed.

    A photo that is still a name at this point is one that was not found.
    """
    chunk, size = Chunk(), 0
    for given in pairs:
        row = len(chunk.pairs)
        try:
            pair = as_scored(given)
        except UnusablePhoto as error:
            pair = as_scored(replace(given, image=None))
            if isinstance(given.image, str):
                chunk.missing_photos[row] = given.image
            else:
                chunk.photo_problems[row] = error.problem
        chunk.pairs.append(pair)
        size += _size(given, pair)
        if len(chunk.pairs) == _MAX_PAIRS or size > _MAX_BYTES:
            yield chunk
            chunk, size = Chunk(), 0
    if chunk.pairs:
        yield chunk


def _size(given: Pair, scored: Pair) -> int:
    """The bytes of a row. What the model ignores counts too, since a writer keeps it meanwhile."""
    characters = len(given.premise) + len(given.hypothesis)
    for cell in given.extra.values():
        characters += len(cell if isinstance(cell, str | bytes) else str(cell))
    photo = scored.image or given.image
    return _BYTES_PER_CHARACTER * characters + (len(photo) if isinstance(photo, bytes) else 0)
