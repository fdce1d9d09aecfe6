"""Finds a model's attention by the names of its outputs, and puts it on one absolute scale.

[LEVEL_]SIDE_attention   [length]            a weight for each token
[LEVEL_]SIDE_regions     [length, regions]   each token's weights over the photo
[LEVEL_]SIDE_match       [length]            each token's cosine with the photo
SIDE_alignment           [length, other]     each token's weights over the other sentence

Tokens are those that the model reads, which may be subwords, special tokens or phrases. But a
match score is for a plain word, and so are the regions that go with it, and the level "backbone".
"""

import re

import numpy as np

from keras_nli.inference.inspection import BY_WORD, Inspection
from keras_nli.text.features import SIDES

# The cosine that gets the darkest shade. A word seldom exceeds it, even with its own photo.
FULL_MATCH = 0.6


def outputs_by_level(inspection: Inspection, kind: str) -> dict[str, dict[str, np.ndarray]]:
    """One kind of output, by level and then by side, without padding.

    Levels are in alphabetical order, and a model without levels has the one level "". An empty
    sentence is left out, and so is whatever refers to a photo if there is none.
    """
    if kind in ("regions", "match") and not inspection.photo:
        return {}
    found: dict[str, dict[str, np.ndarray]] = {}
    for side in SIDES:
        for name, weights in inspection.outputs.items():
            named = re.fullmatch(rf"(?:(.+)_)?{side}_{kind}", name)
            if named and inspection.words[side]:
                level = named[1] or ""
                length = len(tokens_of_output(inspection, kind, level, side))
                found.setdefault(level, {})[side] = weights[:length]
    return dict(sorted(found.items()))


def tokens_of_output(inspection: Inspection, kind: str, level: str, side: str) -> list[str]:
    """The tokens that one output refers to: plain words, or else the model's own tokens."""
    has_match = f"{level}_{side}_match".removeprefix("_") in inspection.outputs
    plain = level == BY_WORD or (has_match and kind in ("regions", "match"))
    return inspection.words[side] if plain else inspection.tokens[side]


def attention_shades(weights: np.ndarray) -> np.ndarray:
    """Map attention weights to shades from 0 to 1: the part of each that exceeds uniform attention.

    A uniform weight or less gives 0, twice that gives 0.5, and ten times gives 0.9. The scale is
    absolute, so near-uniform attention is faint, and it suits both diffuse and sharp models.
    """
    return 1 - 1 / np.maximum(weights * len(weights), 1)


def match_shades(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores / FULL_MATCH, 0, 1)
