"""Scores pairs with the average of several scorers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.inference.calibration import scale
from keras_nli.inference.graph import Graph
from keras_nli.inference.inspection import Inspection
from keras_nli.inference.scorer import Scorer, Scores, Settings
from keras_nli.text.occlusion import Occlusions


class EnsembleScorer(Scorer):
    """Averages its members' calibrated probabilities. All members see the same photo.

    Args:
        members: Scorers with the same labels in the same order, by name.
        temperature: The calibration of the average.
    """

    def __init__(self, members: Mapping[str, Scorer], temperature: float = 1.0) -> None:
        self._names, self._members = list(members), list(members.values())
        self.labels, self.temperature = self._members[0].labels, temperature
        self.uses_photos = any(member.uses_photos for member in self._members)
        self.uses_premise = any(member.uses_premise for member in self._members)
        self.uses_parses = any(member.uses_parses for member in self._members)
        self.limit = " or ".join(dict.fromkeys(member.limit for member in self._members))

    def score(self, pairs: Sequence[Pair], settings: Settings) -> Scores:
        calibrated, truncated, photo_problems = [], frozenset[int](), dict[int, str]()
        for member in self._members:
            scores = member.score(pairs, settings)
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

    def inspect(self, pair: Pair, settings: Settings) -> dict[str, Inspection]:
        return {
            f"{name} {inner_name}".strip(): inspection
            for name, member in zip(self._names, self._members, strict=True)
            for inner_name, inspection in member.inspect(pair, settings).items()
        }

    def graph(self) -> Graph:
        graphs = [member.graph().scaled(member.temperature) for member in self._members]

        def average(*inputs: Any) -> Any:
            return sum(graph.probabilities(*inputs) for graph in graphs) / len(graphs)

        return Graph(
            average,
            resources=[graph.resources for graph in graphs],
            ops=graphs[0].ops,
            has_large_operations=any(graph.has_large_operations for graph in graphs),
        )
