"""Explains one prediction, by attention weights and by occlusion of each word and of the photo."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.explanation.attention import views
from keras_nli.explanation.overlays import WordMap, choose_words
from keras_nli.inference.attention import Reading
from keras_nli.inference.member_photos import photo_of_member
from keras_nli.inference.predictor import Predictor
from keras_nli.text.features import SIDES


@dataclass(frozen=True)
class Case:
    """One prediction, with everything that `explain` shows about it.

    Attributes:
        readings: The tokens and outputs of each ensemble member by name, or under "" for a single
            model.
        support: The occlusion score of each word: how far the predicted class's probability falls
            when the word is removed.
        without_photo: The probabilities when the photo is blanked, if there is one.
    """

    pair: Pair
    photo: Path | None
    probabilities: dict[str, float]
    readings: dict[str, Reading]
    words: dict[str, list[str]]
    support: dict[str, list[float]]
    without_photo: dict[str, float] | None

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def strongest(self) -> float:
        """The occlusion score that gets full colour. It is at least 0.1, so noise stays pale."""
        return max([0.1, *(abs(fall) for falls in self.support.values() for fall in falls)])

    @property
    def opinions(self) -> dict[str, list[float]]:
        """Named rows of probabilities: each level or member, the answer, and the photo blanked."""
        rows = {}
        for member, reading in self.readings.items():
            levels = [
                n.removesuffix("_probabilities")
                for n in reading.outputs
                if n.endswith("_probabilities")
            ]
            for level in sorted(levels):
                rows[f"{member} {level} level".strip()] = reading.outputs[
                    f"{level}_probabilities"
                ].tolist()
            if member and not levels:
                rows[member] = reading.outputs["probabilities"].tolist()
        rows["answer"] = list(self.probabilities.values())
        if self.without_photo:
            rows["photo blanked"] = list(self.without_photo.values())
        return rows

    def word_maps(self, count: int) -> dict[str, list[WordMap]]:
        """A few words' attention over the photo, from the first level of each member that has it.

        The keys name the member and level, as in "lexical level", and are "" for a plain model.
        """
        rows = {}
        for member, reading in self.readings.items():
            for level in list(views(reading, "regions"))[:1]:
                names = [f"member {member}"] if member else []
                if level:
                    names.append(f"{level} level")
                rows[", ".join(names)] = choose_words(self.pair, reading, level, count)
        return rows


def examine(predictor: Predictor, pair: Pair, photo: Path | None) -> Case:
    words = {
        side: predictor.pipelines[0].preprocessor.tokens(getattr(pair, side)) for side in SIDES
    }
    # Joining tokens adds spaces, which some tokenizers notice. So the baseline for occlusion is the
    # whole pair, joined in the same way.
    spaced = Pair(" ".join(words["premise"]), " ".join(words["hypothesis"]))
    shortened = [
        replace(spaced, **{side: " ".join(tokens[:i] + tokens[i + 1 :])})  # type: ignore[arg-type]
        for side, tokens in words.items()
        for i in range(len(tokens))
    ]
    scores = predictor.probabilities(
        [pair, pair, spaced, *shortened], [photo, None, photo, *[photo] * len(shortened)]
    )
    answer, blanked = (dict(zip(predictor.labels, row.tolist(), strict=True)) for row in scores[:2])
    whole, *without = scores[2:, scores[0].argmax()]
    falls = np.split(whole - np.array(without), [len(words["premise"])])

    readings = {}
    members = zip(predictor.run.members(), predictor.pipelines, strict=True)
    for position, (member, pipeline) in enumerate(members):
        own = photo_of_member(photo, position)
        key = pipeline.cache.add([own])[0][own] if own and pipeline.cache else ""
        name = "" if member is predictor.run else member.path.name
        readings[name] = pipeline.read(pair, own, key)
    support = {side: each.tolist() for side, each in zip(SIDES, falls, strict=True)}
    return Case(pair, photo, answer, readings, words, support, blanked if photo else None)
