"""Checks the rows of a source block by block, for a Python caller or for the writer of results."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from keras_nli.console import progress
from keras_nli.data.results import Job, Output, Result
from keras_nli.data.rows import Row
from keras_nli.inference.judge import Judge
from keras_nli.verification.claim_rows import ClaimRows
from keras_nli.verification.report import Report
from keras_nli.verification.results import Verification
from keras_nli.verification.summary import Summary
from keras_nli.verification.verifier import Verifier

# An answer has many sentences, so this is already minutes of a large model's work on a CPU.
_BLOCK_ROWS = 16


def _failures(result: Result) -> str:
    return "\n".join(each["text"] for each in result["sentences"] if each["verdict"] != "supported")


_COLUMNS = {
    "supported": lambda result: result["supported"],
    "score": lambda result: result["score"],
    "checked": lambda result: result["checked"],
    "supported_share": lambda result: result["supported_share"],
    "unsupported_sentences": _failures,
}


class VerifyJob:
    """Claims and how to check them.

    Attributes:
        summary: The figures of the results so far.
    """

    def __init__(
        self,
        rows: ClaimRows,
        judge: Judge,
        threshold: float,
        language: str,
        report: Report | None = None,
    ) -> None:
        self._rows, self._language, self._report = rows, language, report
        self._verifier = Verifier(judge, threshold, language)
        self.summary = Summary(rows.reader, threshold)
        self._job = Job(
            rows,
            answer=lambda block: [result.as_dict() for result in self._check(block)],
            columns=_COLUMNS,
            depends_on=self._depends_on,
            block_rows=_BLOCK_ROWS,
            each=self._record,
        )

    def results(self, count: int | None) -> Iterator[Verification]:
        """Yield the results, with a progress bar if the rows have been counted."""
        with progress("Verifying", count, hidden=not count) as advance:
            for block in self._job.blocks():
                for row, result in zip(block, self._check(block), strict=True):
                    self._record(row, result.as_dict())
                    advance()
                    yield result

    def write(self, output: Output) -> None:
        output.write(self._job)

    def finish(self) -> None:
        """After the last result, tell the figures and save the report."""
        judge = self._verifier.judge
        judge.engine.tell_truncated(self.summary.truncated)
        self.summary.tell()
        if self._report:
            self._report.save(self._verifier.threshold, judge.contradiction is not None)

    def _check(self, block: list[Row]) -> Iterator[Verification]:
        return self._verifier.check([self._rows.claim(row, self._language) for row in block])

    def _record(self, row: Row, result: Mapping[str, Any]) -> None:
        self.summary.add(row, result)
        if self._report:
            self._report.add(row["question"], result)

    def _depends_on(self) -> dict[str, Any]:
        return {
            "the model": self._verifier.judge.engine.provenance.identity(),
            "the threshold": self._verifier.threshold,
            "the documents": [
                [document.source, hashlib.sha256(document.text.encode()).hexdigest()]
                for document in self._rows.shared
            ],
        }
