"""The records that `verify` returns."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a document.

    Attributes:
        source: The document's path, "passage N" for one of a list, or else "document".
        start: The offset of its first character, in Unicode code points.
        end: The offset just after its last character. For plain text and Markdown,
            `document[start:end] == text`. Other formats count in the text that was extracted.
        text: The part itself.
        read_as: What the model read, where that differs: a table's row with its headers, or a
            list's item after its lead-in.
    """

    source: str
    start: int
    end: int
    text: str
    read_as: str | None = None


@dataclass(frozen=True)
class CheckedSentence:
    """One sentence of a claim, with its evidence.

    Attributes:
        text: The sentence, without list markers, citation marks or emphasis.
        score: The probability that it is supported.
        verdict: "supported", "unsupported" or, if the model has that class, "contradicted".
        entailment: The model's own probability that the evidence entails the sentence.
        overlap: How much of the sentence's wording is in the evidence, from 0 to 1.
        evidence: The passages that the model read, in the documents' order.
        read_as: What the model read, where that differs: a short answer after its question, say.
    """

    text: str
    score: float
    verdict: str
    entailment: float
    overlap: float
    evidence: list[Passage]
    read_as: str | None = None


@dataclass(frozen=True)
class Verification:
    """Whether the documents support one claim.

    Attributes:
        id: The file's identifier of the claim, or else its position, from 1.
        supported: Whether it has a sentence to check, and every one is supported.
        score: The probability that it is supported, which is its weakest sentence's score. It is 0
            if there is nothing to check.
        checked: The number of sentences that were judged.
        supported_share: The share of those that are supported, or None if there are none.
        sentences: Each one's `text`, `score`, `verdict`, `entailment`, `overlap` and `evidence`.
        skipped: The text that claims nothing, such as a greeting or a question.
        threshold: The least score of a supported sentence.
        truncated: Whether a sentence and its evidence were too long for the model to read whole.
    """

    id: str
    supported: bool
    score: float
    checked: int
    supported_share: float | None
    sentences: list[CheckedSentence]
    skipped: list[str]
    threshold: float
    truncated: bool = False

    def as_dict(self) -> dict[str, Any]:
        """The JSON object that the command prints."""
        fields = asdict(self, dict_factory=_without_absent_readings)
        del fields["threshold"]
        if not self.truncated:
            del fields["truncated"]
        return fields


def _without_absent_readings(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if name != "read_as" or value}
