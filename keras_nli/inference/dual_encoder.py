"""Says whether a photo supports a sentence, from a dual encoder that has had no training here.

It imports no TensorFlow. Whatever runs the two networks does so behind `Towers`.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
import scipy

from keras_nli.console import progress
from keras_nli.data.labels import TWO_CLASSES
from keras_nli.data.pair import Pair, Photo
from keras_nli.data.photos import (
    UnusablePhoto,
    photo_checksums,
    photo_of,
    photo_pixels,
    photo_problem,
)
from keras_nli.inference.inspection import BY_WORD, Inspection
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.storage.vectors import VectorCache
from keras_nli.text.coverage import SubwordVocabulary
from keras_nli.text.occlusion import Occlusions, occlude_spans
from keras_nli.text.sentence_vectors import SentenceSettings, SentenceVectors

_PHOTO_BATCH = 4
# A word's weights over the patches are the softmax of its cosines, divided by this.
_REGION_TEMPERATURE = 0.015
# The logits of a pair that gets no answer. Whatever reads them all the same finds no entailment.
_NOT_ENTAILED = -50.0

_DENIAL = (
    "This model cannot read denial, and would judge the sentence as if it affirmed. Say what is in "
    "the photo instead."
)
_NOT_FOUND = (
    "This model did not find the thing that the sentence denies. But it often misses a thing that "
    "is named alone, so it cannot vouch for the denial."
)


class Towers(Protocol):
    """The two networks. Every vector has length 1. Several threads may call them at once.

    Attributes:
        size: The side of a photo, in pixels.
        runtime: What computes them.
    """

    size: int
    runtime: str

    def read_sentences(self, ids: np.ndarray) -> np.ndarray:
        """From `[batch, length]` padded subword ids to `[batch, width]`."""

    def read_photos(self, pixels: np.ndarray) -> np.ndarray:
        """From `[batch, size, size, 3]` floats of 0 to 255 to `[batch, width]`."""

    def read_patches(self, pixels: np.ndarray) -> np.ndarray:
        """From the same to `[batch, patches, width]`, row by row."""


class DualEncoderScorer(Scorer):
    """Scores a pair by the calibrated cosine of its hypothesis and its photo.

    Each distinct sentence and photo is encoded once, and the latest vectors are remembered.

    Args:
        towers: What runs the networks.
        settings: Their tokenizer and calibration.
        keep: Write new vectors to the cache on disk.
    """

    inputs = ("hypothesis", "image")
    has_pretrained_network = True

    def __init__(self, towers: Towers, settings: SentenceSettings, keep: bool = False) -> None:
        self.towers, self.settings, self.labels = towers, settings, list(TWO_CLASSES)
        self.limit, self.runtime = settings.limit, towers.runtime
        self._sentences = SentenceVectors(settings, towers.read_sentences, keep)
        self._photos = VectorCache(f"photos {settings.key}", settings.width, keep)

    def score(self, pairs: Sequence[Pair], batch_size: int) -> Scores:
        photos = list(map(photo_of, pairs))
        vectors, problems = self._encode_photos(filter(None, photos))
        unanswered = {row: why for row, x in enumerate(pairs) if (why := self._obstacle(x))}
        rows = [row for row, x in enumerate(photos) if x in vectors and row not in unanswered]
        sentences = self._sentences([pairs[row].hypothesis for row in rows])

        logits = np.zeros((len(pairs), 2))
        logits[:, 0] = _NOT_ENTAILED
        for row, vector, polarity in zip(rows, *sentences[:2], strict=True):
            cosine = vector @ vectors[photos[row]]
            log_odds, answered = self.settings.calibration.judge(cosine, polarity)
            if answered:
                logits[row, 0] = log_odds
            elif polarity:
                unanswered[row] = _NOT_FOUND
            else:
                has_words = any(map(str.isalnum, pairs[row].hypothesis))
                unanswered[row] = _DENIAL if has_words else "The sentence has no words."
        return Scores(
            scipy.special.softmax(logits, axis=1),
            logits,
            frozenset(row for row, cut in zip(rows, sentences.truncated, strict=True) if cut),
            {row: problems[photo] for row, photo in enumerate(photos) if photo in problems},
            unanswered,
        )

    def occlusions(self, sentence: str) -> Occlusions:
        return occlude_spans(sentence, self.settings.tokenizer.split_words(sentence))

    def inspect(self, pair: Pair) -> dict[str, Inspection]:
        words = {"premise": [], "hypothesis": self.occlusions(pair.hypothesis).words}
        outputs = {"probabilities": self.score([pair], 1).probabilities[0]}
        if photo := photo_of(pair):
            (patches,) = self.towers.read_patches(self._decode(photo)[None])
            cosines = self._sentences(words["hypothesis"]).vectors @ patches.T
            # A few lone patches of background hold a summary of the whole photo, and would light
            # up for every word. A median of each patch's neighbours leaves them out.
            side = math.isqrt(len(patches))
            smooth = scipy.ndimage.median_filter(cosines.reshape(-1, side, side), (1, 3, 3))
            weights = region_weights(smooth.reshape(cosines.shape))
            outputs[f"{BY_WORD}_hypothesis_regions"] = weights
        return {"": Inspection(words, words, outputs, photo)}

    @cached_property
    def _vocabulary(self) -> SubwordVocabulary:
        return SubwordVocabulary(self.settings.tokenizer)

    def _obstacle(self, pair: Pair) -> str | None:
        if not pair.image:
            return "There is no photo to judge the sentence by."
        if not pair.hypothesis.isascii() and (
            script := self._vocabulary.unreadable_script(pair.hypothesis)
        ):
            return f"This model cannot read {script} script. Write the sentence in English."
        return None

    def _encode_photos(
        self, photos: Iterable[Photo]
    ) -> tuple[dict[Photo | None, np.ndarray], dict[Photo, str]]:
        """The vector of each usable photo, and the problem with each other one."""
        vectors: dict[Photo | None, np.ndarray] = {}
        checksums, problems = photo_checksums(photos)
        copies: dict[str, list[Photo]] = {}  # Of each photo that is still to be encoded.
        for photo, checksum in checksums.items():
            if (known := self._photos.get(checksum)) is not None:
                vectors[photo] = known
            else:
                copies.setdefault(checksum, []).append(photo)

        new = list(copies)
        with progress("Encoding photos", len(new), hidden=len(new) <= _PHOTO_BATCH) as advance:
            for start in range(0, len(new), _PHOTO_BATCH):
                batch, pixels = new[start : start + _PHOTO_BATCH], {}
                for checksum in batch:
                    try:
                        pixels[checksum] = self._decode(copies[checksum][0])
                    except UnusablePhoto as error:
                        problems |= dict.fromkeys(copies[checksum], error.problem)
                if pixels:
                    encoded = self.towers.read_photos(np.stack([*pixels.values()]))
                    for checksum, vector in zip(pixels, encoded, strict=True):
                        self._photos.put(checksum, vector)
                        vectors |= dict.fromkeys(copies[checksum], vector)
                advance(len(batch))
        return vectors, problems

    def _decode(self, photo: Photo) -> np.ndarray:
        if problem := photo_problem(photo):
            raise UnusablePhoto(problem)
        return photo_pixels(photo, self.towers.size)


def region_weights(cosines: np.ndarray) -> np.ndarray:
    """Each word's weights over a photo's regions, from its `[words, regions]` cosines with them."""
    return np.asarray(scipy.special.softmax(cosines / _REGION_TEMPERATURE, axis=1))
