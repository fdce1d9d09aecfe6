"""Defines `Scorer`, the interface between an `Engine` and whatever computes its probabilities."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.inference.inspection import Inspection
from keras_nli.text.occlusion import Occlusions, occlude_spans

BATCH_SIZE = 64

_WORD = re.compile(f"[^\\W{CHINESE_OR_JAPANESE}]+|\\S")
_MAX_OCCLUDED_WORDS = 256


@dataclass(frozen=True)
class Scores:
    """The answers to a list of pairs. A row is a pair's position in that list.

    Attributes:
        probabilities: `[pairs, labels]`.
        logits: The scores before the softmax, `[pairs, labels]`, if the model has them.
        truncated: The rows whose text was cut to fit the model.
        photo_problems: Why a row's photo cannot be used. Such a row is scored without its photo.
        unanswered: Why the model cannot judge a row, which gets no label. Its probabilities give
            entailment none.
        fit: From a classifier of single texts: how well each fits any class at all, from 0 to 1.
    """

    probabilities: np.ndarray
    logits: np.ndarray | None = None
    truncated: frozenset[int] = frozenset()
    photo_problems: Mapping[int, str] = field(default_factory=dict)
    unanswered: Mapping[int, str] = field(default_factory=dict)
    fit: np.ndarray | None = None


class Scorer(Protocol):
    """Computes class probabilities. A subclass needs only `labels` and `score`.

    A pair reaches a scorer with its photo as a `Path`, as encoded bytes or as None. Every method
    may be called from several threads at once.

    Attributes:
        labels: The class names, in the order of the probabilities.
        temperature: The calibration that the `Engine` applies to the probabilities.
        inputs: The fields of a `Pair` that the model reads, from "premise", "hypothesis" and
            "image", in that order. The others arrive empty. A single text is a premise.
        multi_label: Whether each class has a probability of its own, so that they need not sum
            to 1. No temperature is then applied.
        runtime: What computes it, "keras" or "onnx".
        uses_parses: Whether the model reads syntactic trees, so that given parses would count.
        has_pretrained_network: Whether it holds an encoder or a backbone, whose operations are
            large enough to split among threads.
        limit: The length past which text is cut, in words for a notice.
    """

    labels: list[str]
    temperature: float = 1.0
    inputs: tuple[str, ...] = ("premise", "hypothesis")
    multi_label: bool = False
    runtime: str = "keras"
    uses_parses: bool = False
    has_pretrained_network: bool = False
    limit: str = "the model's length"

    def score(self, pairs: Sequence[Pair], batch_size: int) -> Scores:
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

    def inspect(self, pair: Pair) -> dict[str, Inspection]:
        """The tokens and all the outputs for one pair: under "", or by name for several models."""
        return {}

    def remembering_photos(self) -> "Scorer":
        """A scorer of the same model whose calls share the features of their photos."""
        return self

    def with_given_parses(self) -> "Scorer":
        """A scorer of the same model that reads a pair's own parses in place of the parser's."""
        return self
