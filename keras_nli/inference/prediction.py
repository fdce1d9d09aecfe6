"""Defines `Prediction`, a model's answer to one pair."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Prediction:
    """The prediction for one pair.

    Attributes:
        id: The pair's identifier.
        label: The most probable class. It is None if there is an `error`, or if the model cannot
            judge the pair, as `warning` then explains. So too if no class of a multi-label
            classifier reaches 0.5.
        probabilities: The probability of each class, or None if the model gave no answer.
        error: Why the pair's photo could not be used, or None.
        truncated: Whether the pair was too long for the model, which read only part of it.
        blank: Whether a sentence was empty or only spaces, or a model whose premise is the photo
            was given none. The answer then means little.
        photo: "used" if the model saw the pair's photo, "missing" if the pair names a photo that
            is not there, and otherwise None.
        warning: Why the model is unsuited to this pair, such as a script that it cannot read.
    """

    id: str
    label: str | None
    probabilities: dict[str, float] | None
    error: str | None = None
    truncated: bool = False
    blank: bool = False
    photo: Literal["used", "missing"] | None = None
    warning: str | None = None
