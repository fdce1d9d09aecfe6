"""Provides the Keras model that a conversion or an export is compared with, and the pairs."""

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.dual_encoder import DualEncoderScorer
from keras_nli.inference.engine import Engine
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.keras_towers import KerasTowers
from keras_nli.inference.scorer import Scorer

TOLERANCE = 1e-4

_DOCUMENT = (
    'On 14 March 2019, the council voted 7–2 to close the bridge (built in 1887) for "at least '
    "a year\". Repairs would cost $3.5 million, Dr. O'Neill said; nobody believed her! Why not? "
    "Traffic had risen by 40% since the ferry stopped, and e-mails to the mayor went unanswered. "
)


def awkward_pairs() -> list[Pair]:
    """Pairs that are short, long, blank, in other scripts, or that spell special tokens."""
    return [
        Pair("A man isn't playing the guitar at an outdoor market.", "Someone is making music."),
        Pair("Two dogs run.", "The café in 東京 is closed, and the zxqv ÉCOLE is open."),
        Pair("Кошка спит на окне.", "القطة نائمة 🙂"),
        Pair("It said [SEP] and </s>.", "[CLS] <s> [PAD] <pad>"),
        Pair(_DOCUMENT * 4, "This text is about politics."),
        Pair("A", ""),
    ]


def check_close(converted: np.ndarray, expected: np.ndarray) -> None:
    if not (gap := np.abs(converted - expected).max(initial=0)) <= TOLERANCE:
        raise UserError(f"The result differs from `predict` by {gap:.2g}, so it was not kept.")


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
