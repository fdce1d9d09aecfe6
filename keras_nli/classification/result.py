"""Defines `Classification`, the result for one text."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Classification:
    """The classes of one text.

    Attributes:
        id: The file's identifier of the text, or else its position, from 1.
        label: The class with the highest score. It is None if the text is blank, or if with
            `multi_label` no class reaches the threshold. Given `other`, it is that for a text that
            fits no class.
        scores: The score of each class, highest first. A class that the model did not score,
            because the shortlist left it out or the text is blank, has None.
        labels: With `multi_label`, every class whose score reaches the threshold. Otherwise None.
        truncated: Whether the text was too long for the model, which read only its start.
        fit: Given `other` without `multi_label`: how well the text fits any class, from 0 to 1.
    """

    id: str
    label: str | None
    scores: dict[str, float | None]
    labels: list[str] | None = None
    truncated: bool = False
    fit: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The JSON object that the command prints. Its keys are this class's arguments."""
        fields: dict[str, Any] = {"id": self.id, "label": self.label}
        if self.labels is not None:
            fields["labels"] = self.labels
        fields["scores"] = self.scores
        if self.fit is not None:
            fields["fit"] = self.fit
        if self.truncated:
            fields["truncated"] = True
        return fields
