"""Defines `Predictor`, the public face of a loaded model."""

from collections.abc import Iterator
from pathlib import Path

from keras_nli.data.pair import PhotoInput
from keras_nli.data.reader import Pairs
from keras_nli.inference.engine import Engine
from keras_nli.inference.prediction import Prediction
from keras_nli.inference.provenance import Provenance
from keras_nli.inference.scorer import BATCH_SIZE, Scorer


class Predictor:
    """Makes predictions with a model. Create one with `keras_nli.load`. Threads may share it.

    Args:
        scorer: What computes the probabilities.
        provenance: Where the model comes from.

    Attributes:
        labels: The class names, in the order of the model's outputs.
        uses_photos: Whether the model reads photos.
        uses_premise: Whether its pairs have a premise. If not, any premise given is ignored.
    """

    def __init__(self, scorer: Scorer, provenance: Provenance | None = None) -> None:
        self._engine = engine = Engine(scorer, provenance)
        self.labels = list(engine.labels)
        self.uses_photos, self.uses_premise = engine.uses_photos, engine.uses_premise

    def predict(
        self,
        premise: str | None = None,
        hypothesis: str | None = None,
        image: PhotoInput | None = None,
    ) -> Prediction:
        """Predict the label of one pair.

        Args:
            premise: The premise. A run whose premise is the photo needs none. A classifier takes
                its one text here.
            hypothesis: The statement to judge against the premise.
            image: The pair's photo, if it has one: a path, a file's bytes or a Pillow image.
        """
        return self._engine.predict(premise, hypothesis, image)

    def predict_pairs(
        self, pairs: Pairs, images: str | Path | None = None, batch_size: int = BATCH_SIZE
    ) -> Iterator[Prediction]:
        """Yield a prediction for each pair, in order and in constant memory.

        A pair gets an `error` and no label if its photo is corrupt, or is its premise and is
        missing.

        Args:
            pairs: An iterable of `Pair`s, `(premise, hypothesis)` tuples or mappings; a pandas
                DataFrame; or a Hugging Face dataset.
            images: The folder of the pairs' photos, if not the one that the run was trained with.
            batch_size: How many pairs the model reads at once.
        """
        return self._engine.stream(pairs, images, batch_size)


def engine_inside(predictor: Predictor) -> Engine:
    return predictor._engine
