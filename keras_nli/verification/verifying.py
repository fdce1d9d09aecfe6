"""`verify`, which reads claims and their documents, and yields the results."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from keras_nli import storage
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.evaluation.metrics import check_threshold
from keras_nli.inference.judge import Judge
from keras_nli.inference.predictor import Predictor
from keras_nli.verification.claim_rows import ClaimRows
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE
from keras_nli.verification.job import VerifyJob
from keras_nli.verification.report import Report
from keras_nli.verification.results import Verification
from keras_nli.verification.sentences import language_code

_Model = str | Path | Predictor


class Verifications(Iterator[Verification]):
    """The results of many claims, which are computed as they are read."""

    def __init__(self, job: VerifyJob, count: int | None) -> None:
        def results() -> Iterator[Verification]:
            yield from job.results(count)
            job.finish()

        self._results, self._summary = results(), job.summary

    def __next__(self) -> Verification:
        return next(self._results)

    @property
    def metrics(self) -> dict[str, Any]:
        """The figures of the results so far, in fractions from 0 to 1.

        Of the `claims`, `failed` have a sentence that is not supported, and `unchecked` claim
        nothing. `passed_share` is the share that did not fail. `count` is the number scored against
        a label. Given any, there are also `accuracy` and `majority`, and given both kinds,
        `balanced_accuracy`, `roc_auc`, `overlap_roc_auc`, `best_threshold` and
        `best_balanced_accuracy`.
        """
        return self._summary.metrics()


class _Keywords(TypedDict, total=False):
    document: str | Path | Iterable[Any] | None
    question: str | Iterable[str | None] | None
    threshold: float
    language: str
    report: str | Path | None
    columns: Mapping[str, str] | None
    label_map: Mapping[Any, str] | None
    encoding: str | None


@overload
def verify(run: _Model, claims: str, **keywords: Unpack[_Keywords]) -> Verification: ...
@overload
def verify(
    run: _Model, claims: Iterable[Any] | Path, **keywords: Unpack[_Keywords]
) -> Verifications: ...
def verify(
    run: _Model,
    claims: str | Iterable[Any] | Path,
    *,
    document: str | Path | Iterable[Any] | None = None,
    question: str | Iterable[str | None] | None = None,
    threshold: float = CLAIM_THRESHOLD,
    language: str = LANGUAGE,
    report: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Verification | Verifications:
    """Check whether documents support each sentence of a claim, a summary or an answer.

    Args:
        run: A `Predictor`, or anything that `load` accepts.
        claims: One string, any iterable of strings, a table such as a DataFrame, or the `Path` of
            a file. A string is never taken for a file's name. A table or file is scored if it has
            labels.
        document: For every claim: a string, a JSON object, the `Path` of a file or a folder, or a
            list of paths. Any other iterable has an entry for each claim, which may be a list of
            passages; for a claim that is one string, it is those passages. A table or file may
            hold its own documents instead.
        question: What the claims answer: one string for all, or one for each.
        threshold: The least score of a supported sentence. See `fit_threshold`.
        language: The code of the language whose abbreviations do not end a sentence.
        report: Where to write a page of the sentences and their evidence, after the last claim.
        columns: For a table or file, the column of `document`, `claim`, `question`, `label` or
            `id`, if it has an unusual name.
        label_map: "supported" or "unsupported" for each label that is unusual.
        encoding: For text files, their encoding. By default it is detected.

    Returns:
        A `Verification` for one string. Otherwise `Verifications`, an iterator with one for each
        claim and in order, which reads its input as it goes.

    Example:
        >>> model = keras_nli.load("hf://MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
        >>> text = "The bridge opened in 1932. It carries eight lanes of traffic."
        >>> keras_nli.verify(model, "The bridge has eight lanes.", document=text).supported
        True
    """
    check_threshold(threshold)
    language = language_code(language)
    listed = list(document) if isinstance(document, list | tuple) else [document]
    paths = [Path(path) for path in (claims, *listed) if isinstance(path, os.PathLike)]
    if report is not None:
        storage.check_output(Path(report), paths)
        storage.check_outside(Path(report), paths)
    if isinstance(claims, str):
        if document is None:
            raise UserError("Give the document to check the claim against, as document=...")
        if isinstance(document, list | tuple) and not paths:
            document = document if len(document) == 1 else [document]

    given = [claims] if isinstance(claims, str) else claims
    source = Source(given, columns, label_map=label_map, encoding=encoding, name="claims")
    rows = ClaimRows(source, document, question)
    count = None if source.in_memory else rows.reader.count()
    page = None if report is None else Report(Path(report))
    results = Verifications(VerifyJob(rows, Judge(run), threshold, language, page), count)
    if isinstance(claims, str):
        [result] = results
        return result
    return results
