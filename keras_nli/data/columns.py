"""Which of a file's columns holds which field of a `Pair`."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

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
FIELDS = tuple(_USUAL_NAMES)
SENTENCES = ("premise", "hypothesis")
HOW_TO_NAME = "data.columns in a recipe, or --column FIELD=NAME"
PHOTO_AS_PREMISE = "If the photo is the premise, train with the recipe visual_entailment_custom."


@lru_cache(maxsize=256)
def fold_name(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


class Columns:
    """Finds columns by the names that the user gave, and otherwise by their usual names."""

    def __init__(self, given: Mapping[str, str] | None = None, needs_premise: bool = True) -> None:
        self.required: tuple[str, ...] = SENTENCES if needs_premise else ("hypothesis",)
        self.given = {field: str(name) for field, name in (given or {}).items()}
        for field in self.given:
            if field not in FIELDS:
                raise UserError(
                    f"'{field}' is not a field of a pair.{did_you_mean(field, FIELDS)} "
                    f"The fields are {', '.join(FIELDS)}."
                )

    def match(self, header: Iterable[str]) -> dict[str, str]:
        """The column of each field that the header has."""
        names = list(header)
        folded = {fold_name(name): name for name in reversed(names)}
        found = {}
        for field, name in self.given.items():
            if name in names:
                found[field] = name
            elif fold_name(name) in folded:
                found[field] = folded[fold_name(name)]
        free = {key: name for key, name in folded.items() if name not in found.values()}
        for field, usual in _USUAL_NAMES.items():
            if field not in self.given:
                for key in usual.split():
                    if key in free:
                        found[field] = free[key]
                        break
        return found

    def is_header(self, cells: Iterable[str]) -> bool:
        found = self.match(cells)
        return all(field in found for field in self.required) or {*found} >= {"hypothesis", "image"}

    def complaint(self, field: str, header: Iterable[str]) -> str:
        """What to say when the header has no column for `field`."""
        names = [name[:40] for name in header][:30]
        listing = f"The columns are {', '.join(map(repr, names))}."
        if field in self.given:
            name = self.given[field]
            return f"there is no column '{name}'.{did_you_mean(name, names)} {listing}"
        advice = f"Name it with {HOW_TO_NAME}."
        if field == "premise" and {"hypothesis", "image"} <= self.match(names).keys():
            advice += f" {PHOTO_AS_PREMISE}"
        return f"there is no {field} column. {listing} {advice}"
