"""Reads pairs from a file of any supported format."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from keras_nli.console import notice
from keras_nli.data.columns import FIELDS, PHOTO_AS_PREMISE, Columns, fold_name
from keras_nli.data.corpora import resolve
from keras_nli.data.formats.detection import read_rows
from keras_nli.data.formats.source import Source
from keras_nli.data.labels import LabelError, Labels, fold_label
from keras_nli.data.limits import MAX_LABELS
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError

NO_GOLD_LABEL = "no gold label"
BLANK_SENTENCE = "blank sentence"

_PARSES = [field for field in FIELDS if field.endswith("_parse")]
_SURROGATE = re.compile("[\ud800-\udfff]")
_CAPTION_ID = re.compile(r"(.+\.\w{3,4})#\w+")


class PairReader:
    """Streams the pairs of a file in constant memory, as often as it is iterated.

    Args:
        source: A file, or a named corpus such as `snli:dev`.
        columns: The file's column for each field that is not found by its usual name.
        labels: The class names, in the order of integer labels. Any other label is an error.
        accepted: The only classes allowed. Unlike `labels`, it implies no order.
        labelled: If true, rows with no gold label or a blank sentence are skipped and counted.
            If false, every row is yielded, and a label that cannot be used becomes None.
        needs_premise: If false, as for a model whose premise is the photo, the premise may be
            absent or blank. If None, it may be so only in a file that has photos and no premises.

    Attributes:
        path: The local file.
        skipped: The rows left out in the last pass, by reason.
    """

    def __init__(
        self,
        source: str | Path,
        *,
        columns: Mapping[str, str] | None = None,
        labels: Sequence[str] | None = None,
        accepted: Collection[str] | None = None,
        labelled: bool = True,
        needs_premise: bool | None = True,
    ) -> None:
        self._columns = Columns(columns, needs_premise is not False)
        self._needs_premise = needs_premise
        if labels is not None and len(set(map(fold_label, labels))) < len(labels):
            raise UserError(f"The labels name a class twice: {', '.join(map(str, labels))}.")
        self.path = resolve(source)
        self.skipped: Counter[str] = Counter()
        self._labelled = labelled
        self._source = Source(self.path, self._columns)
        self._labels = Labels(self._source, labels, accepted, self._survey_labels)

    def __iter__(self) -> Iterator[Pair]:
        return (pair for pair, _ in self.rows())

    def rows(self) -> Iterator[tuple[Pair, dict[str, Any]]]:
        """Each pair, with its row's original columns in order."""
        self.skipped = Counter()
        wanted = [*self._columns.given, *self._columns.required, "label"]
        unseen = dict.fromkeys(field for field in wanted if self._labelled or field != "label")
        header: list[str] = []
        position = 0
        for position, (number, row, found, others) in enumerate(self._matched_rows(), 1):
            if unseen:
                # JSON rows may omit a column, so only its absence from all of them is an error.
                header = header or list(row)
                unseen = {field: None for field in unseen if field not in found}
                if "premise" in unseen and self._premise_is_optional():
                    del unseen["premise"]
                for field in self._columns.required:
                    if field in unseen:
                        raise self._source.error(number, self._columns.complaint(field, row))
            pair = self._pair(number, position, row, found, others)
            if self._labelled and pair.label is None:
                self.skipped[NO_GOLD_LABEL] += 1
            elif self._labelled and not self._has_sentences(pair):
                self.skipped[BLANK_SENTENCE] += 1
            else:
                yield pair, row
        if not position:
            self._source.tell("the file has no rows.")
        elif unseen:
            raise self._source.error(None, self._columns.complaint(next(iter(unseen)), header))

    def tell_skipped(self) -> None:
        """Give a notice of the rows left out in the last pass, if there were any."""
        if self.skipped:
            reasons = ", ".join(f"{why} ({rows:,})" for why, rows in self.skipped.items())
            notice(f"{self.path}: skipped rows: {reasons}.")

    def _has_sentences(self, pair: Pair) -> bool:
        return bool(pair.hypothesis and (pair.premise or self._premise_is_optional()))

    def _premise_is_optional(self) -> bool:
        if self._needs_premise is False:
            return True
        if self._needs_premise or "premise" in self._columns.given or not self._has_only_photos:
            return False
        self._source.tell(f"the pairs have photos but no premises. {PHOTO_AS_PREMISE}")
        return True

    @cached_property
    def _has_only_photos(self) -> bool:
        """Whether the file has a column of photos, and no premise in any row."""
        photos = False
        for _, row, found, _ in self._matched_rows():
            if "premise" in found and str(row[found["premise"]] or "").strip():
                return False
            photos = photos or "image" in found
        return photos

    def _matched_rows(self) -> Iterator[tuple[int, dict[str, Any], dict[str, str], list[str]]]:
        """Each row's number, its values, the column of each field, and the other columns."""
        layouts: dict[tuple[str, ...], tuple[dict[str, str], list[str]]] = {}
        for number, row in read_rows(self._source):
            header = tuple(row)
            if header not in layouts:
                if len(layouts) > 100:
                    layouts.clear()
                found = self._columns.match(header)
                layouts[header] = found, [name for name in header if name not in found.values()]
            yield number, row, *layouts[header]

    def _survey_labels(self) -> set[str]:
        seen: set[str] = set()
        for _, row, found, _ in self._matched_rows():
            if "label" in found:
                seen.add(fold_label(row[found["label"]]))
            # Either settles every question that a survey is asked.
            if "contradiction" in seen or len(seen) > MAX_LABELS:
                break
        return seen

    def _pair(
        self,
        number: int,
        position: int,
        row: dict[str, Any],
        found: dict[str, str],
        others: list[str],
    ) -> Pair:
        text = {}
        for field, column in found.items():
            value = row[column]
            if type(value) is str and value.isascii():
                text[field] = value.strip()
            else:
                text[field] = self._text(number, field, column, value)
        label = None
        if "label" in found:
            try:
                label = self._labels.name(row[found["label"]], found["label"])
            except LabelError as error:
                if self._labelled:
                    raise self._source.error(number, str(error)) from None
        image = text.get("image")
        return Pair(
            text.get("premise", ""),
            text.get("hypothesis", ""),
            label,
            text.get("id") or str(position),
            _photo_name(image, found["image"]) if image else None,
            **{field: text.get(field) or None for field in _PARSES},
            extra={name: row[name] for name in others},
        )

    def _text(self, number: int, field: str, column: str, value: Any) -> str:
        if field == "label" and not self._labelled:
            return ""
        if field == "image" and isinstance(value, dict) and "path" in value:
            value = value["path"]  # Hugging Face's Image feature
        if value is None or value != value:
            return ""
        if isinstance(value, list | dict | bytes):
            if field == "label":
                return ""
            raise self._source.error(number, f"'{column}' must be text, not {str(value)[:60]}.")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        text = str(value).strip()
        if _SURROGATE.search(text):
            raise self._source.error(number, f"'{column}' holds half of a Unicode character.")
        return text


def _photo_name(value: str, column: str) -> str | None:
    if fold_name(column) == "captionid":
        # SNLI's vg ids are Visual Genome captions, which have no Flickr30k photo.
        return None if value.startswith("vg") else value.partition("#")[0] or None
    if value.isdecimal() and fold_name(column) == "flickr30kid":
        return f"{value}.jpg"
    caption = _CAPTION_ID.fullmatch(value) if "#" in value[-12:] else None
    return caption[1] if caption else value


def read_pairs(
    source: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    labelled: bool = True,
) -> list[Pair]:
    """Read every pair of a file, or of a named corpus such as `snli:dev`.

    A file with photos and no premises gives pairs whose premise is empty, with a notice.

    Args:
        source: JSON Lines, a JSON array, CSV, TSV, Parquet or xlsx, gzipped or not.
        columns: The file's column for each field that is not found by its usual name,
            such as `{"premise": "text"}`.
        labels: The class names, in the order of integer labels. Any other label is an error.
        labelled: If true, rows with no gold label or a blank sentence are skipped, with a
            notice. If false, every row is returned.
    """
    reader = PairReader(
        source, columns=columns, labels=labels, labelled=labelled, needs_premise=None
    )
    pairs = list(reader)
    reader.tell_skipped()
    return pairs
