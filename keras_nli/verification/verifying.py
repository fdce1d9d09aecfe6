"""Checks each sentence of a claim against the passages of a document that bear on it."""

import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from keras_nli.data.compression import ZIP_SIGNATURE
from keras_nli.data.formats.source import Source
from keras_nli.data.pair import Pair
from keras_nli.data.text_rows import (
    RowFile,
    TextColumns,
    TextRow,
    check_sequence,
    check_threshold,
    checked_text,
    one_for_each,
    rows_in_memory,
    with_progress,
)
from keras_nli.errors import UserError
from keras_nli.inference.judge import Judge
from keras_nli.inference.predictor import Predictor
from keras_nli.verification.claim_scores import ClaimScores
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE
from keras_nli.verification.report import Report
from keras_nli.verification.retrieval import DocumentIndex
from keras_nli.verification.sentences import Passage, split_sentences
from keras_nli.verification.support import support_score
from keras_nli.verification.words import stems, word_overlap

MAX_SENTENCE_BYTES = 600

_CLAIM_COLUMN = {"claim": "claim summary answer response statement hypothesis output text"}
_DOCUMENT_COLUMN = {"document": "document doc source context article evidence passage premise text"}
_OTHER_COLUMNS = {"label": "goldlabel label supported labels", "id": "id uid guid idx index"}
# NLI models often call unrelated sentences contradictory, so the model must be confident, and the
# evidence must be on the sentence's subject.
_MIN_CONTRADICTION, _MIN_OVERLAP_TO_CONTRADICT = 0.8, 0.3


@dataclass(frozen=True)
class CheckedSentence:
    """One sentence of a claim, with its evidence.

    Attributes:
        text: The sentence.
        score: How well it is supported, from 0 to 1. It combines `entailment` and `overlap`.
        verdict: "supported", "unsupported" or, if the model has that class, "contradicted".
        entailment: The model's probability that the evidence entails the sentence.
        overlap: How much of the sentence's wording is in the evidence, from 0 to 1.
        evidence: The passages that the model read, in the document's order. Each has `start`,
            `end` and `text`, such that `document[start:end] == text`.
    """

    text: str
    score: float
    verdict: str
    entailment: float
    overlap: float
    evidence: list[Passage]


@dataclass(frozen=True)
class Verification:
    """Whether a document supports one claim.

    Attributes:
        id: The file's identifier of the claim, or else its position, from 1.
        supported: Whether every sentence is supported. A blank claim is not.
        score: The lowest score of its sentences, or 0 if it has none.
        sentences: Each sentence's `text`, `score`, `verdict`, `entailment`, `overlap` and
            `evidence`.
        threshold: The least score of a supported sentence, as it was given or fitted.
        truncated: Whether a sentence and its evidence were too long for the model to read whole.
    """

    id: str
    supported: bool
    score: float
    sentences: list[CheckedSentence]
    threshold: float
    truncated: bool = False

    def as_dict(self) -> dict[str, Any]:
        """The JSON object that the command prints."""
        fields = asdict(self)
        del fields["threshold"]
        if not self.truncated:
            del fields["truncated"]
        return fields


def verify(
    run: str | Path | Predictor,
    claims: str | Iterable[str] | Path,
    *,
    document: str | Iterable[str] | Path | None = None,
    threshold: float | Path = CLAIM_THRESHOLD,
    language: str = LANGUAGE,
    report: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Any:
    """Check whether a document of any length supports each sentence of a claim.

    Args:
        run: A `Predictor`, or anything that `load` accepts.
        claims: One string, any iterable of strings, or the `Path` of a file. A string is never
            taken for a file's name. For a file, progress is shown, and so is a score if it has
            labels.
        document: The document of every claim, as a string or the `Path` of a text file, or an
            iterable with one string for each claim. A file of claims may hold its own instead.
        threshold: The least score of a supported sentence. The `Path` of a file of documents,
            claims and labels gives the threshold with the best balanced accuracy on that file.
        language: The code of the language whose abbreviations do not end a sentence.
        report: Where to write a page of the sentences and their evidence, after the last claim.
        columns: For a file, the column of `document`, `claim`, `label` or `id`, if it has an
            unusual name.
        label_map: For a file, "supported" or "unsupported" for each label that is unusual.
        encoding: For a text file, its encoding. By default it is detected.

    Returns:
        A `Verification` for one string. Otherwise an iterator of them, one for each claim and in
        order, which reads its input as it goes.

    Example:
        >>> model = keras_nli.load("hf://MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
        >>> text = "The bridge opened in 1932. It carries eight lanes of traffic."
        >>> keras_nli.verify(model, "The bridge has eight lanes.", document=text).supported
        True
    """
    _check_options(threshold, language)
    page = Report(Path(report)) if report is not None else None
    rows: Iterable[TextRow]
    if isinstance(claims, os.PathLike):
        rows = _claim_file(claims, document is None, columns, encoding)
    elif document is None:
        raise UserError("Give the document to check the claims against, as document=...")
    else:
        rows = rows_in_memory("claim", [claims] if isinstance(claims, str) else claims)
    complete_rows = rows if document is None else _with_documents(rows, document, encoding)

    if isinstance(threshold, os.PathLike):
        examples = _claim_file(threshold, True, columns, encoding)
        example_scores = ClaimScores(examples.source, label_map or {})
        example_scores.check_fittable(examples)
        verifier = _Verifier(Judge(run), language, CLAIM_THRESHOLD)
        for row, result in with_progress(verifier.verify(examples), "Fitting", examples):
            example_scores.add(row, result)
        verifier = replace(verifier, threshold=example_scores.fit_threshold())
    else:
        verifier = _Verifier(Judge(run), language, threshold)

    checked = verifier.verify(complete_rows)
    if isinstance(rows, RowFile):
        scores = ClaimScores(rows.source, label_map or {})
        checked = with_progress(_scored(checked, scores, verifier.threshold), "Verifying", rows)
    if page:
        checked = _reported(checked, page, verifier)
    if isinstance(claims, str):
        [(_, result)] = checked
        return result
    return (result for _, result in checked)


def claim_sentences(claim: str, language: str) -> list[str]:
    """The sentences to check. One with no word, such as a rule of dashes, claims nothing."""
    parts = split_sentences(claim, language, MAX_SENTENCE_BYTES)
    return [part.text for part in parts if stems(part.text)]


def _check_options(threshold: Any, language: Any) -> None:
    if not isinstance(threshold, os.PathLike):
        check_threshold(threshold)
    if not isinstance(language, str) or not re.fullmatch("[a-z]{2,3}", language):
        raise UserError(
            f"The language must be a code such as en, de or zh, not {reprlib.repr(language)}."
        )


def _claim_file(
    path: Path, has_documents: bool, columns: Mapping[str, str] | None, encoding: str | None
) -> RowFile:
    required = _DOCUMENT_COLUMN | _CLAIM_COLUMN if has_documents else _CLAIM_COLUMN
    return RowFile(path, TextColumns(required, _OTHER_COLUMNS, columns), encoding)


def _with_documents(
    rows: Iterable[TextRow], document: Any, encoding: str | None
) -> Iterator[TextRow]:
    if isinstance(document, os.PathLike):
        document = _read_document(Source(str(document), encoding))
    if isinstance(document, str):
        checked_text(document, "The document")
        return (_with_document(row, document) for row in rows)
    check_sequence(document, "The document")
    return (
        _with_document(row, checked_text(own, f"Document {row.id}"))
        for row, own in one_for_each(rows, document, "documents")
    )


def _with_document(row: TextRow, document: str) -> TextRow:
    return replace(row, texts={**row.texts, "document": document})


def _read_document(source: Source) -> str:
    with source.open() as file:
        if file.read(8).startswith((b"%PDF", ZIP_SIGNATURE)):
            raise source.error(None, "this is not plain text. Save the document as a .txt file.")
    document = "".join(source.blocks())
    if not document.strip():
        raise source.error(None, "the document is empty.")
    return document


_Checked = Iterator[tuple[TextRow, Verification]]


def _scored(checked: _Checked, scores: ClaimScores, threshold: float) -> _Checked:
    for row, result in checked:
        scores.add(row, result)
        yield row, result
    scores.tell(threshold)


def _reported(checked: _Checked, report: Report, verifier: "_Verifier") -> _Checked:
    for row, result in checked:
        report.add(row.texts["document"], result)
        yield row, result
    report.save(verifier.threshold, can_contradict=verifier.judge.contradiction is not None)


@dataclass(frozen=True)
class _Verifier:
    judge: Judge
    language: str
    threshold: float

    def verify(self, rows: Iterable[TextRow]) -> _Checked:
        for (row, found), answers in self.judge.answers(self._questions(rows)):
            if len(answers.logits):
                sentences = [
                    self._checked(text, evidence, own)
                    for (text, evidence), own in zip(found, answers.logits, strict=True)
                ]
            else:  # The claim or the document is blank.
                sentences = [CheckedSentence(t, 0.0, "unsupported", 0.0, 0.0, []) for t, _ in found]
            result = Verification(
                id=row.id,
                supported={sentence.verdict for sentence in sentences} == {"supported"},
                score=min((sentence.score for sentence in sentences), default=0.0),
                sentences=sentences,
                threshold=self.threshold,
                truncated=answers.truncated,
            )
            yield row, result

    def _questions(
        self, rows: Iterable[TextRow]
    ) -> Iterator[tuple[tuple[TextRow, list[tuple[str, list[Passage]]]], list[Pair]]]:
        """Each row with its sentences and their evidence, and the pairs that these make."""
        index = DocumentIndex("", self.language)
        for row in rows:
            if row.texts["document"] != index.document:
                index = DocumentIndex(row.texts["document"], self.language)
            sentences = claim_sentences(row.texts["claim"], self.language)
            found = [(sentence, index.evidence(sentence)) for sentence in sentences]
            pairs = [
                Pair(" ".join(passage.text for passage in evidence), sentence, id=row.id)
                for sentence, evidence in found
                if evidence
            ]
            yield (row, found), pairs

    def _checked(
        self, sentence: str, evidence: list[Passage], logits: np.ndarray
    ) -> CheckedSentence:
        judge, probabilities = self.judge, softmax(logits).tolist()
        entailment = probabilities[judge.entailment]
        contradiction = 0 if judge.contradiction is None else probabilities[judge.contradiction]
        overlap = word_overlap(sentence, (passage.text for passage in evidence))
        score = support_score(logits, judge.entailment, overlap)
        if score >= self.threshold:
            verdict = "supported"
        elif contradiction >= _MIN_CONTRADICTION and overlap >= _MIN_OVERLAP_TO_CONTRADICT:
            verdict = "contradicted"
        else:
            verdict = "unsupported"
        return CheckedSentence(sentence, score, verdict, entailment, overlap, evidence)
