"""Natural language inference in TensorFlow and Keras 3, with or without photos.

The names in `__all__` are the public API. Everything else is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

import wrapt

from keras_nli.version import VERSION as __version__

if TYPE_CHECKING:
    from keras_nli import layers, models
    from keras_nli.classification.classifying import Classification, classify
    from keras_nli.data.pair import Pair
    from keras_nli.data.reader import read_pairs
    from keras_nli.errors import UserError
    from keras_nli.evaluation.evaluating import evaluate
    from keras_nli.explanation.explaining import Explanation, explain
    from keras_nli.exporting.formats import export
    from keras_nli.inference.loading import load
    from keras_nli.inference.predictor import Prediction, Predictor
    from keras_nli.runs.metrics import read_metrics
    from keras_nli.training.fitting import fit
    from keras_nli.training.pair_vectorizer import PairVectorizer
    from keras_nli.verification.verifying import Verification, verify

__all__ = [
    "Classification",
    "Explanation",
    "Pair",
    "PairVectorizer",
    "Prediction",
    "Predictor",
    "UserError",
    "Verification",
    "__version__",
    "classify",
    "evaluate",
    "explain",
    "export",
    "fit",
    "layers",
    "load",
    "models",
    "read_metrics",
    "read_pairs",
    "verify",
]

# Imported on first use, because TensorFlow takes seconds to start and some commands never need it.
_HOMES = {
    "Classification": "classification.classifying",
    "classify": "classification.classifying",
    "Verification": "verification.verifying",
    "verify": "verification.verifying",
    "Pair": "data.pair",
    "read_pairs": "data.reader",
    "UserError": "errors",
    "evaluate": "evaluation.evaluating",
    "Explanation": "explanation.explaining",
    "explain": "explanation.explaining",
    "Prediction": "inference.predictor",
    "Predictor": "inference.predictor",
    "load": "inference.loading",
    "export": "exporting.formats",
    "fit": "training.fitting",
    "read_metrics": "runs.metrics",
    "PairVectorizer": "training.pair_vectorizer",
}


def __getattr__(name: str) -> Any:
    if name in ("layers", "models"):
        return importlib.import_module(f"keras_nli.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"keras_nli.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'keras_nli' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__


# Keras can load our layers once they are registered, whichever of the two is imported first.
wrapt.register_post_import_hook(lambda _: importlib.import_module("keras_nli.layers"), "keras")
