"""Asks an NLI model about the pairs of many rows at once, and returns its answers row by row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from keras_nli.data.labels import meaning
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.loading import as_predictor
from keras_nli.inference.predictor import Predictor

Row = TypeVar("Row")

# Small chunks give the first answers soon, and large ones make batches of more even lengths.
_FIRST_CHUNK, _LARGEST_CHUNK = 32, 1024


@dataclass(frozen=True)
class Answers:
    """The model's answers to one row's pairs.

    Attributes:
        logits: `[pairs, labels]`.
        truncated: Whether any of the pairs was too long for the model.
    """

    logits: np.ndarray
    truncated: bool


class Judge:
    """A predictor whose classes include entailment.

    Attributes:
        entailment: The position of entailment among the model's labels.
        contradiction: That of contradiction, or None if the model has no such class.
        opposite: That of contradiction, or else of the only other class.
    """

    def __init__(self, run: str | Path | Predictor) -> None:
        self._predictor = as_predictor(run)
        labels = self._predictor.labels
        if not self._predictor.uses_premise:
            raise UserError("This run was trained without premises, so it cannot read a text.")
        places = {meaning(label): place for place, label in enumerate(labels)}
        if "entailment" not in places or (len(labels) != 2 and "contradiction" not in places):
            raise UserError(
                f"This model's classes are {', '.join(labels)}. The job needs entailment, and "
                "either contradiction or just one other class. Name a pretrained model's classes "
                "in their order, as in hf://OWNER/NAME:labels=entailment,neutral,contradiction."
            )
        self.entailment, self.contradiction = places["entailment"], places.get("contradiction")
        self.opposite = places.get("contradiction", 1 - self.entailment)

    def answers(
        self, questions: Iterable[tuple[Row, Sequence[Pair]]]
    ) -> Iterator[tuple[Row, Answers]]:
        """Yield each row with the answers to its pairs, in order and in constant memory."""
        truncated = 0
        for chunk in _chunks(questions):
            pairs = [pair for _, own in chunk for pair in own]
            if pairs:
                self._predictor.warn_if_unsuited(pairs)
            scores, start = self._predictor.score(pairs), 0
            assert scores.logits is not None
            truncated += len(scores.truncated)
            for row, own in chunk:
                rows = list(range(start, start + len(own)))
                start += len(own)
                is_cut = not scores.truncated.isdisjoint(rows)
                yield row, Answers(scores.logits[rows], is_cut)
        self._predictor.tell_truncated(truncated)


def _chunks(
    questions: Iterable[tuple[Row, Sequence[Pair]]],
) -> Iterator[list[tuple[Row, Sequence[Pair]]]]:
    chunk, size, wanted = [], 0, _FIRST_CHUNK
    for row, pairs in questions:
        chunk.append((row, pairs))
        size += max(len(pairs), 1)
        if size >= wanted:
            yield chunk
            chunk, size, wanted = [], 0, min(2 * wanted, _LARGEST_CHUNK)
    yield chunk
