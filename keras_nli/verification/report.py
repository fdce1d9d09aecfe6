"""Writes `verify`'s page, with each sentence of a claim beside its highlighted evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.verification.sentences import Passage

if TYPE_CHECKING:
    from keras_nli.verification.verifying import Verification

MAX_CLAIMS = 1000
_CONTEXT_CHARACTERS = 60


class Report:
    """Collects claims for the page. It counts them all, and shows the first `MAX_CLAIMS`."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise UserError(f"The report is a page, so {path} must be a file named .html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._claims: list[dict[str, Any]] = []
        self._supported: Counter[bool] = Counter()
        self._verdicts: Counter[str] = Counter()

    def add(self, document: str, result: "Verification") -> None:
        self._supported[result.supported] += 1
        self._verdicts.update(sentence.verdict for sentence in result.sentences)
        if len(self._claims) < MAX_CLAIMS:
            rows = [(each, _excerpts(document, each.evidence)) for each in result.sentences]
            self._claims.append({"result": result, "rows": rows})

    def save(self, threshold: float, can_contradict: bool) -> None:
        from keras_nli.pages.rendering import render_page  # It is slow to import.

        page = render_page(
            "verification.html",
            claims=self._claims,
            total=self._supported.total(),
            supported=self._supported[True],
            verdicts=self._verdicts,
            threshold=threshold,
            can_contradict=can_contradict,
        )
        storage.write_text(self._path, page)
        if self._supported.total() > MAX_CLAIMS:
            notice(f"{self._path} shows only the first {MAX_CLAIMS:,} claims.")


def _excerpts(document: str, evidence: Sequence[Passage]) -> list[list[tuple[str, bool]]]:
    """The evidence in its context, as runs of (text, is evidence). Near passages share a run."""
    groups: list[list[Passage]] = []
    for passage in evidence:
        if groups and passage.start - groups[-1][-1].end <= 2 * _CONTEXT_CHARACTERS:
            groups[-1].append(passage)
        else:
            groups.append([passage])
    excerpts = []
    for group in groups:
        parts = [(_before(document, group[0].start), False)]
        end = group[0].start
        for passage in group:
            parts += [(document[end : passage.start], False), (passage.text, True)]
            end = passage.end
        parts.append((_after(document, end), False))
        excerpts.append([(re.sub(r"\s+", " ", text), marked) for text, marked in parts])
    return excerpts


def _before(document: str, end: int) -> str:
    if end <= _CONTEXT_CHARACTERS:
        return document[:end]
    return "…" + re.sub(r"^\S{0,15}\s", " ", document[end - _CONTEXT_CHARACTERS : end])


def _after(document: str, start: int) -> str:
    if len(document) - start <= _CONTEXT_CHARACTERS:
        return document[start:]
    return re.sub(r"\s\S{0,15}\Z", " ", document[start : start + _CONTEXT_CHARACTERS]) + "…"
