"""Declares the fields of a `Pair`, and the ways in which files of pairs lay them out."""

from collections.abc import Collection, Iterable, Sequence

from keras_nli.data.cells import cell_photo, cell_photo_name, cell_value
from keras_nli.data.columns import SENTENCE, Columns, Field
from keras_nli.data.labels import fold_name, is_class_word, looks_like_label
from keras_nli.data.source import Source

SENTENCES = ("premise", "hypothesis")
PHOTO_AS_PREMISE = "If the photo is the premise, train with the recipe visual_entailment_custom."

_PREMISE = "premise sentence1 sentence_a sent1 text1 text_a s1 premises context 前提"
_HYPOTHESIS = "hypothesis sentence2 sentence_b sent2 text2 text_b s2 hypotheses hypo 假设"
_LABEL = (
    "gold_label label_text label entailment_judgment entailment_label labels gold relation class "
    "supported 标签"
)
_IMAGE = (
    "image image_file image_name image_path image_id photo picture img frame flickr30k_id "
    "caption_id"
)
_PARSES = [
    Field(f"{sentence}_{kind}", f"{sentence}_{kind} sentence{number}_{kind}")
    for kind in ("parse", "binary_parse")
    for number, sentence in enumerate(SENTENCES, 1)
]
# Names that mean a premise and a hypothesis only when a file has both.
_DOCUMENTS = ("premise", "evidence", "context", "document", "passage", "doc", "article")
_CLAIMS = ("claim", "statement", "summary", "response")
_PAIRED_NAMES = [
    *((document, claim) for claim in _CLAIMS for document in _DOCUMENTS),
    ("premise", "conclusion"),
    ("text", "hypothesis"),
    ("sentence", "question"),
]


def pair_fields(source: Source, inputs: Collection[str] | None) -> list[Field]:
    """The fields of a pair, for a model with these inputs or, given None, for any model."""
    return [
        Field("premise", _PREMISE, required=inputs is None or "premise" in inputs),
        Field("hypothesis", _HYPOTHESIS, required=True),
        Field("label", _LABEL, read=cell_value),
        Field("image", _IMAGE, read=cell_photo if source.in_memory else cell_photo_name),
        *_PARSES,
    ]


def is_claim(column: str) -> bool:
    """Whether a hypothesis's column is named as in a file of claims, where 1 means supported."""
    return fold_name(column) in (*_CLAIMS, "answer", "output", "actualoutput")


class PairColumns(Columns):
    """Also knows the names that count only together, and tables of pairs with no header."""

    def _match(self, names: tuple[str, ...]) -> dict[str, str]:
        found = super()._match(names)
        free = {fold_name(name): name for name in reversed(names) if name not in found.values()}
        for keys in _PAIRED_NAMES:
            trial = {
                field: free[key]
                for field, key in zip(SENTENCES, keys, strict=True)
                if key in free and field not in self.given
            } | found
            if tuple(fold_name(trial.get(field, "")) for field in SENTENCES) == keys:
                return trial
        return found

    def missing(self, header: Iterable[str]) -> list[str]:
        """A photo may stand in for the premise. `PairReader` checks that the model allows it."""
        header = tuple(header)
        has_photo = "image" in self.match(header) and "premise" not in self.given
        return [name for name in super().missing(header) if name != "premise" or not has_photo]

    def without_header(self, rows: Sequence[Sequence[str]]) -> list[str] | None:
        """Unless columns are given by number, there must be two of sentences, and one of labels."""
        width = max(place for row in rows for place, cell in enumerate(row, 1) if cell)
        if (numbers := super().without_header(rows)) or self.given:
            return numbers
        if width > 3 or any(len(row) < 2 for row in rows):
            return None
        grid = list(zip(*([*row, ""][:width] for row in rows), strict=True))
        labels = [all(map(looks_like_label, column)) and any(column) for column in grid]
        texts = [column for column, is_label in zip(grid, labels, strict=True) if not is_label]
        if len(texts) != 2 or not all(map(_holds_sentences, texts)):
            return None
        # Rule out a header with unusual names: the first row must hold a class name, or two cells
        # that look like a sentence or a label.
        signs = sum(bool(SENTENCE.search(column[0])) for column in texts) + sum(labels)
        if signs < 2 and not any(map(is_class_word, rows[0])):
            return None
        sentences = iter(SENTENCES)
        return ["label" if is_label else next(sentences) for is_label in labels]


def _holds_sentences(column: Sequence[str]) -> bool:
    """Whether most cells are text, in any script, rather than identifiers or numbers."""
    is_text = (" " in cell or not cell.isascii() or bool(SENTENCE.search(cell)) for cell in column)
    return 2 * sum(is_text) > len(column)
