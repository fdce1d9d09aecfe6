"""Classifies texts with a classifier that `fit` has trained."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from keras_nli.classification.classes import Text
from keras_nli.classification.defaults import TEMPLATE
from keras_nli.classification.options import Options
from keras_nli.classification.result import Classification
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.judge import PAIRS_AT_ONCE, bounded_chunks


class Trained:
    """Its classes, and whether a text may have several, are those that it was trained with."""

    def __init__(self, engine: Engine, options: Options) -> None:
        if options.shortlist or options.template != TEMPLATE:
            raise UserError("A trained classifier takes no template and no shortlist.")
        if options.multi_label and not engine.scorer.multi_label:
            raise UserError(
                "This classifier gives each text one class. For several, train it with "
                "model.multi_label=true."
            )
        self.engine, self.options = engine, replace(options, multi_label=engine.scorer.multi_label)

    def classify(self, texts: Iterable[Text]) -> Iterator[Classification]:
        """Yield the result of each text, in order and in constant memory."""
        for chunk in bounded_chunks(texts, PAIRS_AT_ONCE, lambda text: (1, len(text.text))):
            self.engine.warn_if_unsuited(pairs := [Pair(text.text, "") for text in chunk])
            scores = self.engine.score(pairs)
            assert scores.fit is not None
            for row, text in enumerate(chunk):
                if text.classes.keys() != set(self.engine.labels):
                    raise UserError("A trained classifier has its own classes, so give it none.")
                if text.is_blank:
                    yield self.options.result(text, {}, None, truncated=False)
                    continue
                own = dict(zip(self.engine.labels, scores.probabilities[row].tolist(), strict=True))
                yield self.options.result(
                    text, own, float(scores.fit[row]), row in scores.truncated
                )
