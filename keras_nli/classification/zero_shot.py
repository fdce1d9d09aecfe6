"""Zero-shot classification: the text is the premise, and each class makes a hypothesis."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from keras_nli.classification import fit
from keras_nli.classification.classes import Text
from keras_nli.classification.options import Options
from keras_nli.classification.result import Classification
from keras_nli.classification.shortlist import Candidates, Shortlist, all_classes
from keras_nli.data.pair import Pair
from keras_nli.inference.engine import Engine
from keras_nli.inference.judge import Answers, Judge
from keras_nli.inference.predictor import Predictor


class ZeroShot:
    """Classifies texts with an NLI model."""

    def __init__(self, run: str | Path | Predictor | Engine, options: Options) -> None:
        self._judge, self.options, self._shortlist = Judge(run), options, None
        self.engine = self._judge.engine
        if options.needs_encoder:
            self._shortlist = Shortlist(options.shortlist_encoder, options.shortlist, self.engine)

    def classify(self, texts: Iterable[Text]) -> Iterator[Classification]:
        """Yield the result of each text, in order and in constant memory."""
        for listed, answers in self.answers(texts):
            logits, chance = answers.logits, None
            scores = dict(zip(listed.names, self._scores(logits).tolist(), strict=True))
            if scores and self.options.needs_fit:
                log_odds = logits[:, self._judge.entailment] - logits[:, self._judge.opposite]
                chance = fit.chance(log_odds, listed.cosines, listed.kept)
            yield self.options.result(listed.text, scores, chance, answers.truncated)

    def answers(self, texts: Iterable[Text]) -> Iterator[tuple[Candidates, Answers]]:
        texts = map(self._without_other, texts)
        lists = self._shortlist.candidates(texts) if self._shortlist else map(all_classes, texts)
        return self._judge.answers((listed, self._pairs(listed)) for listed in lists)

    def _without_other(self, text: Text) -> Text:
        """No text entails that it is "other", so that is no hypothesis even if it is listed."""
        other = self.options.other
        if other not in text.classes or len(text.classes) == 1:
            return text
        return Text(text.id, text.text, {x: y for x, y in text.classes.items() if x != other})

    def _pairs(self, listed: Candidates) -> list[Pair]:
        text, template = listed.text, self.options.template
        hypotheses = (template.replace("{}", text.classes[name]) for name in listed.names)
        return [Pair(text.text, hypothesis, id=text.id) for hypothesis in hypotheses]

    def _scores(self, logits: np.ndarray) -> np.ndarray:
        """The arithmetic of Transformers' zero-shot pipeline.

        The classes compete through a softmax over their entailment logits. A class by itself gets
        a softmax over its own two logits, for entailment and for the opposite.
        """
        entailment = logits[:, self._judge.entailment]
        if self.options.multi_label or len(logits) < 2:
            total = np.logaddexp(entailment, logits[:, self._judge.opposite])
        else:
            total = np.logaddexp.reduce(entailment)
        return np.asarray(np.exp(entailment - total))
