"""Draws the attention of a few content words over the photo, as colour on a grey copy of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor, ImageOps

from keras_nli.data.pair import Pair, Photo
from keras_nli.data.photos import open_photo, upright_rgb
from keras_nli.explanation.attention import attention_shades, outputs_by_level, tokens_of_output
from keras_nli.explanation.content_words import content_words
from keras_nli.inference.inspection import Inspection
from keras_nli.pages.plotting import PINK

# The photo shows through even the strongest colour.
MAX_OPACITY = 0.8
_DARKEST_GREY = "#606060"


@dataclass(frozen=True)
class WordMap:
    """One word's weights over the photo's regions, and its match score if the model has one."""

    word: str
    side: str
    weights: np.ndarray
    match: float | None


def choose_words(
    pair: Pair,
    inspection: Inspection,
    level: str,
    count: int,
    support: Mapping[str, Sequence[float]] | None = None,
) -> list[WordMap]:
    """Up to `count` content words: the hypothesis's first, leaving room for one premise word.

    With each word's occlusion score as `support`, those that move the answer most come first.
    """
    premise, hypothesis = (
        _ranked_words(pair, inspection, level, side, np.abs(support[side]) if support else None)
        for side in ("premise", "hypothesis")
    )
    taken = {each.word.lower() for each in hypothesis[: count - 1]}
    others = [each for each in premise if each.word.lower() not in taken]
    room = count - 1 if others else count
    return (hypothesis[:room] + others)[:count]


def _ranked_words(
    pair: Pair, inspection: Inspection, level: str, side: str, effect: np.ndarray | None
) -> list[WordMap]:
    """Rank content words by their effect, or else by match score, self-attention or peak weight."""
    regions, attention, match = (
        outputs_by_level(inspection, kind).get(level, {}).get(side)
        for kind in ("regions", "attention", "match")
    )
    if regions is None:
        return []
    importance = next(x for x in (effect, match, attention, regions.max(1)) if x is not None)
    words = content_words(getattr(pair, side), tokens_of_output(inspection, "regions", level, side))
    words.sort(key=lambda word: -importance[word.positions].mean())
    return [
        WordMap(
            word.text,
            side,
            regions[word.positions].mean(0),
            None if match is None else float(match[word.positions].mean()),
        )
        for word in words
    ]


def as_grid(values: np.ndarray) -> np.ndarray:
    """The regions as a square. A transformer's leading class tokens are left out."""
    side = math.isqrt(len(values))
    return values[-side * side :].reshape(side, side)


def opacities(weights: np.ndarray) -> np.ndarray:
    return MAX_OPACITY * as_grid(attention_shades(weights))


def peak(weights: np.ndarray) -> float:
    """The largest region weight, as a multiple of uniform attention."""
    return float(as_grid(weights).max() * len(weights))


def overlay(photo: Image.Image, weights: np.ndarray) -> Image.Image:
    """Draw the weights on a pale grey copy of the photo, so that all colour means attention."""
    grey = ImageOps.colorize(photo.convert("L"), _DARKEST_GREY, "white")
    mask = Image.fromarray(np.nan_to_num(255 * opacities(weights)).round().astype(np.uint8))
    colour = Image.new("RGB", photo.size, ImageColor.getrgb(PINK))
    return Image.composite(colour, grey, mask.resize(photo.size, Image.Resampling.BICUBIC))


def load_square(photo: Photo, size: int) -> Image.Image:
    """Load a photo as the backbone sees it: rotated by its EXIF orientation, RGB and square."""
    with open_photo(photo) as file, Image.open(file) as image:
        return upright_rgb(image).resize((size, size))
