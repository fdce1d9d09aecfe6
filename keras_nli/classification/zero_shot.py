"""Zero-shot classification: the text is the premise, and each class makes a hypothesis."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from keras_nli.classification.classes import Text, check_template
from keras_nli.classification.defaults import CLASS_THRESHOLD, SHORTLIST_ENCODER, TEMPLATE
from keras_nli.classification.result import Classification
from keras_nli.classification.shortlist import Encoder, Shortlist
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.evaluation.metrics import check_threshold
from keras_nli.inference.engine import Engine
from keras_nli.inference.judge import Answers, Judge
from keras_nli.inference.predictor import Predictor


@dataclass(frozen=True)
class Options:
    """The arguments of `classify` that bear on a text's result, checked."""

    template: str = TEMPLATE
    multi_label: bool = False
    threshold: float = CLASS_THRESHOLD
    shortlist: int | None = None
    shortlist_encoder: Encoder = SHORTLIST_ENCODER

    def __post_init__(self) -> None:
        check_template(self.template)
        check_threshold(self.threshold)
        if self.shortlist is not None and (type(self.shortlist) is not int or self.shortlist < 1):
            given = reprlib.repr(self.shortlist)
            raise UserError(f"The shortlist must be a number of classes, from 1, not {given}.")
        if not isinstance(self.multi_label, bool):
            given = reprlib.repr(self.multi_label)
            raise UserError(f"multi_label must be true or false, not {given}.")


class ZeroShot:
    """Classifies texts with an NLI model."""

    def __init__(self, run: str | Path | Predictor | Engine, options: Options) -> None:
        size = options.shortlist
        self._shortlist = Shortlist(options.shortlist_encoder, size) if size else None
        self.judge, self.options = Judge(run), options

    def classify(self, texts: Iterable[Text]) -> Iterator[Classification]:
        """Yield the result of each text, in order and in constant memory."""
        if self._shortlist:
            tasks = self._shortlist.candidates(texts)
        else:
            tasks = ((text, text.classes) for text in texts)
        questions = ((task, self._pairs(*task)) for task in tasks)
        for (text, candidates), answers in self.judge.answers(questions):
            yield self._result(text, candidates, answers)

    def _pairs(self, text: Text, candidates: Mapping[str, str]) -> list[Pair]:
        if text.is_blank:
            return []
        hypotheses = (self.options.template.replace("{}", each) for each in candidates.values())
        return [Pair(text.text, hypothesis, id=text.id) for hypothesis in hypotheses]

    def _result(self, text: Text, candidates: Iterable[str], answers: Answers) -> Classification:
        scored = zip(candidates, self._scores(answers.logits), strict=not text.is_blank)
        ranked = dict(sorted(scored, key=lambda item: -item[1]))
        chosen = list(ranked)
        if self.options.multi_label:
            chosen = [name for name in ranked if ranked[name] >= self.options.threshold]
        return Classification(
            id=text.id,
            label=chosen[0] if chosen else None,
            scores={name: ranked.get(name) for name in chain(ranked, text.classes)},
            labels=chosen if self.options.multi_label else None,
            truncated=answers.truncated,
        )

    def _scores(self, logits: np.ndarray) -> list[float]:
        """The arithmetic of Transformers' zero-shot pipeline.

        The classes compete through a softmax over their entailment logits. A class by itself gets
        a softmax over its own two logits, for entailment and for the opposite.
        """
        entailment = logits[:, self.judge.entailment]
        if self.options.multi_label or len(logits) < 2:
            total = np.logaddexp(entailment, logits[:, self.judge.opposite])
        else:
            total = np.logaddexp.reduce(entailment)
        return np.exp(entailment - total).tolist()
