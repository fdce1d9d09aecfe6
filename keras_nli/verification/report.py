"""Writes `verify`'s page: the failures first, and each sentence beside its evidence."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.verification.words import word_overlap

MAX_CLAIMS = 1000
_OUTCOMES = ("failed", "unchecked", "supported")
# A passage is highlighted if it has at least this share of the closest passage's overlap.
_CLOSE = 0.8


class Report:
    """Collects claims for the page. It counts them all, and shows up to `MAX_CLAIMS`."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise UserError(f"The report is a page, so {path} must be a file named .html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._claims: dict[str, list[dict[str, Any]]] = {outcome: [] for outcome in _OUTCOMES}
        self._outcomes: Counter[str] = Counter()
        self._verdicts: Counter[str] = Counter()

    def add(self, question: str, result: Mapping[str, Any]) -> None:
        """Add one result, as `Verification.as_dict` gives it."""
        outcome = (
            "supported" if result["supported"] else "failed" if result["checked"] else "unchecked"
        )
        self._outcomes[outcome] += 1
        self._verdicts.update(sentence["verdict"] for sentence in result["sentences"])
        if len(self._claims[outcome]) < MAX_CLAIMS:
            self._claims[outcome].append({**result, "question": question, "outcome": outcome})

    def save(self, threshold: float, can_contradict: bool) -> None:
        from keras_nli.pages.rendering import render_page  # It is slow to import.

        self._claims["failed"].sort(key=lambda claim: claim["score"])
        page = render_page(
            "verification.html",
            claims=[claim for outcome in _OUTCOMES for claim in self._claims[outcome]][:MAX_CLAIMS],
            total=self._outcomes.total(),
            outcomes=self._outcomes,
            verdicts=self._verdicts,
            threshold=threshold,
            can_contradict=can_contradict,
            excerpts=_excerpts,
        )
        storage.write_text(self._path, page)
        if self._outcomes.total() > MAX_CLAIMS:
            notice(f"{self._path} shows only {MAX_CLAIMS:,} claims, with the failures first.")


def _excerpts(sentence: Mapping[str, Any]) -> list[tuple[str, list[tuple[str, bool]]]]:
    """For each source, its passages as the model read them, and which are closest in wording."""
    passages = sentence["evidence"]
    texts = [" ".join(passage.get("read_as", passage["text"]).split()) for passage in passages]
    overlaps = [word_overlap(sentence.get("read_as", sentence["text"]), text) for text in texts]
    least = _CLOSE * max(overlaps, default=0)
    shown = [(text, 0 < overlap >= least) for text, overlap in zip(texts, overlaps, strict=True)]
    by_source = groupby(zip(passages, shown, strict=True), lambda both: both[0]["source"])
    return [(source, [excerpt for _, excerpt in own]) for source, own in by_source]
