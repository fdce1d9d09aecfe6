"""Asks an NLI model about the pairs of many rows at once, and returns its answers row by row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from keras_nli.data.labels import meaning
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.inference.predictor import Predictor

Row = TypeVar("Row")

# Enough pairs to make batches of even lengths, and few enough that the first answers come soon.
PAIRS_AT_ONCE = 512
_CHARACTERS_AT_ONCE = 2**24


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
    """A model of premises and hypotheses whose classes include entailment.

    Attributes:
        engine: The model.
        entailment: The position of entailment among the model's labels.
        contradiction: That of contradiction, or None if the model has no such class.
        opposite: That of contradiction, or else of the only other class.
    """

    def __init__(self, run: str | Path | Predictor | Engine) -> None:
        self.engine = engine_of(run)
        labels = self.engine.labels
        if self.engine.reads_texts:
            raise UserError("This is a classifier of single texts, and the job needs an NLI model.")
        if "premise" not in self.engine.inputs:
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
        for chunk in bounded_chunks(questions, PAIRS_AT_ONCE, _size):
            if pairs := [pair for _, own in chunk for pair in own]:
                self.engine.warn_if_unsuited(pairs)
            scores, end = self.engine.score(pairs), 0
            for row, own in chunk:
                start, end = end, end + len(own)
                is_cut = not scores.truncated.isdisjoint(range(start, end))
                yield row, Answers(scores.logits[start:end], is_cut)


def bounded_chunks(
    rows: Iterable[Row], most: int, size: Callable[[Row], tuple[int, int]]
) -> Iterator[list[Row]]:
    """Group whole rows, until they count for `most` or hold too much text.

    `size` gives what a row counts for, and its characters.
    """
    chunk, count, characters = [], 0, 0
    for row in rows:
        chunk.append(row)
        own_count, own_characters = size(row)
        count, characters = count + own_count, characters + own_characters
        if count >= most or characters >= _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, count, characters = [], 0, 0
    if chunk:
        yield chunk


def _size(question: tuple[object, Sequence[Pair]]) -> tuple[int, int]:
    _, pairs = question
    return max(len(pairs), 1), sum(len(pair.premise) + len(pair.hypothesis) for pair in pairs)
