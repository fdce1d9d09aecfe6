"""Explains one prediction, by attention weights and by occlusion of each word and of the photo."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from keras_nli.data.pair import Pair, Photo
from keras_nli.data.photos import photo_of
from keras_nli.errors import UserError
from keras_nli.explanation.attention import outputs_by_level
from keras_nli.explanation.overlays import WordMap, choose_words
from keras_nli.inference.engine import Engine
from keras_nli.inference.inspection import BY_WORD, Inspection
from keras_nli.text.features import SIDES

_MAX_CLASSES = 6


class Unanswered(UserError):
    """The model cannot judge the pair, so there is no answer to explain."""


@dataclass(frozen=True)
class Case:
    """One prediction, with everything that `explain` shows about it.

    Attributes:
        inspections: The tokens and outputs of each model inside the engine, by name. A single
            model's name is "".
        words: The words of each sentence.
        support: Each word's occlusion score: how far the predicted class's probability falls
            when the word is removed.
        without_photo: The probabilities when the photo is blanked, if there is one.
        truncated: Whether the pair was cut to fit the model.
        is_single_text: Whether the model is a classifier, whose words are under "text".
    """

    pair: Pair
    probabilities: dict[str, float]
    inspections: dict[str, Inspection]
    words: dict[str, list[str]]
    support: dict[str, list[float]]
    without_photo: dict[str, float] | None
    truncated: bool = False
    is_single_text: bool = False

    @property
    def photo(self) -> Photo | None:
        return photo_of(self.pair)

    @property
    def photo_name(self) -> str:
        return self.photo.name if isinstance(self.photo, Path) else "The photo"

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def sentences(self) -> dict[str, str]:
        """The sentences to show, by what each is called."""
        if self.is_single_text:
            return {"text": self.pair.premise}
        premise = {"premise": self.pair.premise} if self.pair.premise.strip() else {}
        return premise | {"hypothesis": self.pair.hypothesis}

    @property
    def likeliest(self) -> list[int]:
        """The places of the classes that there is room to show, in the run's order."""
        return sorted(np.argsort(list(self.probabilities.values()))[-_MAX_CLASSES:].tolist())

    @property
    def full_colour_score(self) -> float:
        """The occlusion score that gets full colour. It is at least 0.1, so noise stays pale."""
        return max([0.1, *(abs(fall) for falls in self.support.values() for fall in falls)])

    @property
    def probability_rows(self) -> dict[str, list[float]]:
        """Named rows of probabilities: each model or its parts, the answer, and no photo."""
        rows = {}
        for model, inspection in self.inspections.items():
            parts = sorted(name for name in inspection.outputs if name.endswith("_probabilities"))
            for name in parts:
                level = name.removesuffix("_probabilities")
                rows[f"{model} {level} level".strip()] = inspection.outputs[name].tolist()
            if model and not parts:
                rows[model] = inspection.outputs["probabilities"].tolist()
        rows["answer"] = list(self.probabilities.values())
        if self.without_photo:
            rows["photo blanked"] = list(self.without_photo.values())
        return rows

    def word_maps(self, count: int) -> dict[str, list[WordMap]]:
        """A few words' attention over the photo, from the first level of each member that has it.

        The keys name the member and level, as in "lexical level", and are "" for a plain model.
        """
        rows = {}
        for member, inspection in self.inspections.items():
            levels = list(outputs_by_level(inspection, "regions"))
            if not levels:
                continue
            names = [f"member {member}"] if member else []
            if levels[0]:
                names.append(f"{levels[0]} level")
            # A backbone's maps come with no weight for each word.
            by_effect = levels[0] == BY_WORD and inspection.words == self.words
            support = self.support if by_effect else None
            rows[", ".join(names)] = choose_words(self.pair, inspection, levels[0], count, support)
        return rows


def explain_pair(engine: Engine, pair: Pair) -> Case:
    """Score a pair as it is, without its photo, and without each of its words."""
    pair = engine.as_scored(pair)
    premise, hypothesis = (engine.scorer.occlusions(getattr(pair, side)) for side in SIDES)
    # Removing a word may change the spacing, which some tokenizers notice. So the baseline is the
    # whole pair, spaced in the same way.
    baseline = replace(pair, premise=premise.whole, hypothesis=hypothesis.whole)
    occluded = [
        *(replace(baseline, premise=text) for text in premise.without),
        *(replace(baseline, hypothesis=text) for text in hypothesis.without),
    ]
    scores = engine.score_all([pair, replace(pair, image=None), baseline, *occluded])
    if 0 in scores.unanswered:
        raise Unanswered(scores.unanswered[0])
    answer, blanked = (
        dict(zip(engine.labels, row.tolist(), strict=True)) for row in scores.probabilities[:2]
    )
    predicted_class = scores.probabilities[:, scores.probabilities[0].argmax()]
    _, _, of_baseline, *of_occluded = predicted_class.tolist()
    falls = [of_baseline - probability for probability in of_occluded]
    first = "text" if engine.reads_texts else "premise"
    return Case(
        pair=pair,
        probabilities=answer,
        inspections=engine.inspect(pair),
        words={first: premise.words, "hypothesis": hypothesis.words},
        support={
            first: falls[: len(premise.words)],
            "hypothesis": falls[len(premise.words) :],
        },
        without_photo=blanked if pair.image and 1 not in scores.unanswered else None,
        truncated=0 in scores.truncated,
        is_single_text=engine.reads_texts,
    )
