"""Works out which of a file's columns holds each field of a `Pair`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from keras_nli.data.labels import is_class_word, looks_like_label
from keras_nli.data.scripts import CHINESE_OR_JAPANESE
from keras_nli.errors import UserError, did_you_mean

# In order of preference, as `fold_name` spells them.
_USUAL_NAMES = {
    "premise": "premise sentence1 sentencea sent1 text1 texta s1 premises context 前提",
    "hypothesis": "hypothesis sentence2 sentenceb sent2 text2 textb s2 hypotheses hypo 假设",
    "label": "goldlabel labeltext label entailmentjudgment entailmentlabel labels gold relation "
    "class 标签",
    "id": "id pairid uid guid idx index",
    "image": "image imagefile imagename imagepath imageid photo picture img frame flickr30kid "
    "captionid",
    "premise_parse": "premiseparse sentence1parse",
    "hypothesis_parse": "hypothesisparse sentence2parse",
    "premise_binary_parse": "premisebinaryparse sentence1binaryparse",
    "hypothesis_binary_parse": "hypothesisbinaryparse sentence2binaryparse",
}
# Names that mean a premise and a hypothesis only when a file has both.
_PAIRED_NAMES = [
    *((name, "claim") for name in ("premise", "evidence", "context", "document", "passage")),
    *((name, "statement") for name in ("premise", "evidence", "context")),
    ("premise", "conclusion"),
    ("text", "hypothesis"),
    ("sentence", "question"),
]
FIELDS = tuple(_USUAL_NAMES)
SENTENCES = ("premise", "hypothesis")
HOW_TO_NAME = "data.columns in a recipe, or --column FIELD=NAME"
PHOTO_AS_PREMISE = "If the photo is the premise, train with the recipe visual_entailment_custom."

_SENTENCE = re.compile(
    r"\S\s+\S+\s+\S"  # Three words,
    r"|\w[.!?]$|[。！？।؟۔։።။។]$"  # or a sentence's end,
    rf"|[{CHINESE_OR_JAPANESE}\u30fc]{{4}}"  # or Chinese or Japanese, with its long vowel mark,
    r"|[\u0e00-\u109f\u1780-\u17ff]{12}"  # or another script that has no spaces.
)


@lru_cache(maxsize=256)
def fold_name(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


class Columns:
    """Finds columns by the names that the user gave, and otherwise by their usual names.

    Args:
        given: The column name of each field. A file must have these columns.
        preferred: More column names by field, which are used only if the file has them.
        needs_premise: Whether the premise is among the required fields.

    Attributes:
        required: The fields that a row must name to count as the header.
        texts: The fields that hold sentences.
    """

    texts: tuple[str, ...] = SENTENCES
    usual_names: Mapping[str, str] = _USUAL_NAMES

    def __init__(
        self,
        given: Mapping[str, str] | None = None,
        preferred: Mapping[str, str] | None = None,
        needs_premise: bool = True,
    ) -> None:
        self.required: tuple[str, ...] = SENTENCES if needs_premise else ("hypothesis",)
        self.given = {field: str(name) for field, name in (given or {}).items()}
        self._named = self.given | {
            field: name for field, name in (preferred or {}).items() if field not in self.given
        }
        self._cached_match = lru_cache(maxsize=128)(self._match)
        for field in self.given:
            if field not in FIELDS:
                raise UserError(
                    f"'{field}' is not a field of a pair.{did_you_mean(field, FIELDS)} "
                    f"The fields are {', '.join(FIELDS)}."
                )

    def match(self, header: Iterable[str]) -> Mapping[str, str]:
        """The column of each field that the header has."""
        return self._cached_match(tuple(header))

    def _match(self, names: tuple[str, ...]) -> dict[str, str]:
        folded = {fold_name(name): name for name in reversed(names)}
        found: dict[str, str] = {}
        for field, name in self._named.items():
            column = name if name in names else folded.get(fold_name(name))
            if column is not None and (field in self.given or column not in found.values()):
                found[field] = column
        free = {key: name for key, name in folded.items() if name not in found.values()}
        for field, usual in self.usual_names.items():
            key = next((key for key in usual.split() if key in free), None)
            if key and field not in self.given:
                found.setdefault(field, free[key])
        for keys in _PAIRED_NAMES:
            trial = {
                field: free[key]
                for field, key in zip(SENTENCES, keys, strict=True)
                if key in free and field not in self.given
            } | found
            if tuple(fold_name(trial.get(field, "")) for field in SENTENCES) == keys:
                return trial
        return found

    def is_header(self, cells: Iterable[str]) -> bool:
        found = self.match(cells).keys()
        return found >= set(self.required) or found >= {"hypothesis", "image"}

    def label_columns(self, header: Sequence[str]) -> list[str]:
        """The label's column and, unless the user named it, any others that are named like one."""
        found, usual = self.match(header), self.usual_names["label"].split()
        if "label" not in found:
            return []
        if fold_name(self._named.get("label", "")) == fold_name(found["label"]):
            return [found["label"]]
        others = [name for name in header if name not in found.values()]
        return [found["label"], *(name for name in others if fold_name(name) in usual)]

    def without_header(self, rows: Sequence[Sequence[str]]) -> list[str] | None:
        """Column names for a table with no header, or None if they cannot be inferred.

        If the user gave columns by number, the names are "1", "2" and so on. Otherwise the table
        must have two columns of sentences and at most one of labels.
        """
        width = max(place for row in rows for place, cell in enumerate(row, 1) if cell)
        numbers = [str(number) for number in range(1, width + 1)]
        if self.is_header(numbers):
            return numbers
        if self.given or width > 3 or any(len(row) < 2 for row in rows):
            return None
        grid = list(zip(*([*row, ""][:width] for row in rows), strict=True))
        labels = [all(map(looks_like_label, column)) and any(column) for column in grid]
        texts = [column for column, is_label in zip(grid, labels, strict=True) if not is_label]
        if len(texts) != 2 or not all(map(_holds_sentences, texts)):
            return None
        # Rule out a header with unusual names: the first row must hold a class name, or two cells
        # that look like a sentence or a label.
        signs = sum(bool(_SENTENCE.search(column[0])) for column in texts) + sum(labels)
        if signs < 2 and not any(map(is_class_word, rows[0])):
            return None
        sentences = iter(SENTENCES)
        return ["label" if is_label else next(sentences) for is_label in labels]

    def no_column_message(self, field: str, header: Iterable[str]) -> str:
        """The error message for a header that has no column for `field`."""
        names = [name[:40] for name in header][:30]
        listing = f"The columns are {', '.join(map(repr, names))}."
        if field in self.given:
            name = self.given[field]
            return f"there is no column '{name}'.{did_you_mean(name, names)} {listing}"
        advice = f"Name it with {HOW_TO_NAME}."
        if field == "premise" and {"hypothesis", "image"} <= self.match(names).keys():
            advice += f" {PHOTO_AS_PREMISE}"
        return f"there is no {field} column. {listing} {advice}"

    def no_header_message(self, cells: Sequence[str]) -> str:
        """The error message for a table with no header, given the row that most resembles one."""
        found = self.match(cells)
        field = next((field for field in self.required if field not in found), self.required[0])
        message = self.no_column_message(field, cells)
        return f"{message} In a file with no header, NAME is a number from 1."


def _holds_sentences(column: Sequence[str]) -> bool:
    """Whether most cells are text, in any script, rather than identifiers or numbers."""
    is_text = (" " in cell or not cell.isascii() or bool(_SENTENCE.search(cell)) for cell in column)
    return 2 * sum(is_text) > len(column)
