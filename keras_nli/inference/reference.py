"""Provides the Keras model that an export is compared with."""

from keras_nli.inference.dual_encoder import DualEncoderScorer
from keras_nli.inference.engine import Engine
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.keras_towers import KerasTowers
from keras_nli.inference.scorer import Scorer

TOLERANCE = 1e-4


def on_cpu(engine: Engine) -> Engine:
    """From Ampere on, a GPU rounds products to TF32, which moves answers past the tolerance."""
    return Engine(_on_cpu(engine.scorer), engine.provenance)


def _on_cpu(scorer: Scorer) -> Scorer:
    if isinstance(scorer, EnsembleScorer):
        return scorer.map(_on_cpu)
    if isinstance(scorer, DualEncoderScorer):
        assert isinstance(scorer.towers, KerasTowers)
        return DualEncoderScorer(scorer.towers.on_cpu(), scorer.settings)
    assert isinstance(scorer, KerasScorer)
    return scorer.on_cpu()
