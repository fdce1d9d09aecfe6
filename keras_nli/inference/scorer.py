"""Defines `Scorer`, the interface between a `Predictor` and whatever computes its probabilities."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.errors import UserError
from keras_nli.images.scratch import Scratch
from keras_nli.inference.graph import Graph, SubwordModel
from keras_nli.inference.inspection import Inspection
from keras_nli.text.occlusion import Occlusions, occlude_spans

BATCH_SIZE = 64

_WORD = re.compile(f"[^\\W{CHINESE_OR_JAPANESE}]+|\\S")
_MAX_OCCLUDED_WORDS = 256


@dataclass(frozen=True)
class Settings:
    """How pairs are to be scored. A scorer ignores whatever does not apply to it.

    Attributes:
        batch_size: How many pairs the model reads at once.
        given_parses: Use the pairs' own parses in place of the parser's.
        cpu_only: Compute as a machine without a GPU would.
        cache_photos: Add the features of new photos to the cache on disk.
        scratch: Where those features are kept otherwise, so that several calls can share them.
    """

    batch_size: int = BATCH_SIZE
    given_parses: bool = False
    cpu_only: bool = False
    cache_photos: bool = False
    scratch: Scratch | None = None


@dataclass(frozen=True)
class Scores:
    """The answers to a list of pairs. A row is a pair's position in that list.

    Attributes:
        probabilities: `[pairs, labels]`.
        logits: The scores before the softmax, `[pairs, labels]`, if the model has them.
        truncated: The rows whose text was cut to fit the model.
        photo_problems: Why a row's photo cannot be used. Such a row is scored without its photo.
    """

    probabilities: np.ndarray
    logits: np.ndarray | None = None
    truncated: frozenset[int] = frozenset()
    photo_problems: Mapping[int, str] = field(default_factory=dict)


class Scorer(Protocol):
    """Computes class probabilities. A subclass needs only `labels` and `score`.

    A pair reaches a scorer with its photo as a `Path`, as encoded bytes or as None. Every method
    may be called from several threads at once.

    Attributes:
        labels: The class names, in the order of the probabilities.
        temperature: The calibration that the `Predictor` applies to the probabilities.
        uses_photos: Whether the model reads photos.
        uses_premise: If false, every pair arrives with an empty premise.
        uses_parses: Whether the model reads syntactic trees, so that `given_parses` applies.
        limit: The length past which text is cut, in words for a notice.
    """

    labels: list[str]
    temperature: float = 1.0
    uses_photos: bool = False
    uses_premise: bool = True
    uses_parses: bool = False
    limit: str = "the model's length"

    def score(self, pairs: Sequence[Pair], settings: Settings) -> Scores:
        """Score at least one pair, without temperature scaling."""

    def warning(self, pairs: Sequence[Pair]) -> str | None:
        """A warning, if the model is unsuited to these pairs."""
        return None

    def metrics(self, pairs: Sequence[Pair]) -> dict[str, float]:
        """Any further figures for `evaluate`, such as the accuracy of the model's parser."""
        return {}

    def occlusions(self, sentence: str) -> Occlusions:
        """The sentence's words, and the sentence without each of them."""
        spans = [word.span() for word in _WORD.finditer(sentence)]
        return occlude_spans(sentence, spans[:_MAX_OCCLUDED_WORDS])

    def inspect(self, pair: Pair, settings: Settings) -> dict[str, Inspection]:
        """The tokens and all the outputs for one pair: under "", or by name for several models."""
        return {}

    def graph(self) -> Graph:
        """The same computation as `score`, in TensorFlow operations, for a SavedModel."""
        raise UserError("This model holds no TensorFlow graph, so it cannot be exported as one.")

    def subword_model(self) -> SubwordModel | None:
        """The model and its tokenizer, if `score` needs nothing else, for an ONNX export."""
        return None
