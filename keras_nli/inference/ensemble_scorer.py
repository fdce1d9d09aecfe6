"""Scores pairs with the average of several scorers."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.inference.calibration import scale
from keras_nli.inference.inspection import Inspection
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.text.occlusion import Occlusions


class EnsembleScorer(Scorer):
    """Averages its members' calibrated probabilities. All members see the same photo.

    Args:
        members: Scorers with the same labels in the same order, by name.
        temperature: The calibration of the average.
    """

    def __init__(self, members: Mapping[str, Scorer], temperature: float = 1.0) -> None:
        self.members, self._members = dict(members), list(members.values())
        self.labels, self.temperature = self._members[0].labels, temperature
        self.inputs = tuple(
            name
            for name in ("premise", "hypothesis", "image")
            if any(name in member.inputs for member in self._members)
        )
        in_keras = all(member.runtime == "keras" for member in self._members)
        self.runtime = "keras" if in_keras else "onnx"
        self.uses_parses = any(member.uses_parses for member in self._members)
        self.has_pretrained_network = any(each.has_pretrained_network for each in self._members)
        self.limit = " or ".join(dict.fromkeys(member.limit for member in self._members))

    def score(self, pairs: Sequence[Pair], batch_size: int) -> Scores:
        calibrated, truncated, photo_problems = [], frozenset[int](), dict[int, str]()
        for member in self._members:
            scores = member.score(pairs, batch_size)
            calibrated.append(scale(scores.probabilities.astype(float), member.temperature))
            truncated |= scores.truncated
            photo_problems.update(scores.photo_problems)
        return Scores(np.mean(calibrated, axis=0), None, truncated, photo_problems)

    def warning(self, pairs: Sequence[Pair]) -> str | None:
        return next(filter(None, (member.warning(pairs) for member in self._members)), None)

    def metrics(self, pairs: Sequence[Pair]) -> dict[str, float]:
        """The figures of the first member that has any."""
        return next(filter(None, (member.metrics(pairs) for member in self._members)), {})

    def occlusions(self, sentence: str) -> Occlusions:
        return self._members[0].occlusions(sentence)

    def inspect(self, pair: Pair) -> dict[str, Inspection]:
        return {
            f"{name} {inner_name}".strip(): inspection
            for name, member in self.members.items()
            for inner_name, inspection in (member.inspect(pair) or _answer(member, pair)).items()
        }

    def remembering_photos(self) -> Scorer:
        return self.map(lambda member: member.remembering_photos())

    def with_given_parses(self) -> Scorer:
        return self.map(lambda member: member.with_given_parses())

    def map(self, change: Callable[[Scorer], Scorer]) -> Scorer:
        """The same average of the changed members."""
        members = {name: change(member) for name, member in self.members.items()}
        return EnsembleScorer(members, self.temperature)


def _answer(member: Scorer, pair: Pair) -> dict[str, Inspection]:
    """The inspection of a member that has only its answer to show, as in ONNX Runtime."""
    no_words = {"premise": list[str](), "hypothesis": list[str]()}
    outputs = {"probabilities": member.score([pair], 1).probabilities[0]}
    return {"": Inspection(no_words, no_words, outputs)}
