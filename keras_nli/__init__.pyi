# The public API. Type checkers read this file, and so does `__init__.py`.

from . import layers, models
from .classification.classifying import Classifications, classify
from .classification.result import Classification
from .data.pair import Pair
from .data.reader import read_pairs
from .errors import UserError
from .evaluation.evaluating import evaluate
from .explanation.explaining import Explanation, explain
from .exporting.formats import export
from .inference.loading import load
from .inference.predictor import Prediction, Predictor
from .runs.metrics import read_metrics
from .training.fitting import fit
from .training.pair_vectorizer import PairVectorizer
from .verification.results import Verification
from .verification.thresholds import fit_threshold
from .verification.verifying import Verifications, verify

__version__: str

__all__ = [
    "Classification",
    "Classifications",
    "Explanation",
    "Pair",
    "PairVectorizer",
    "Prediction",
    "Predictor",
    "UserError",
    "Verification",
    "Verifications",
    "__version__",
    "classify",
    "evaluate",
    "explain",
    "export",
    "fit",
    "fit_threshold",
    "layers",
    "load",
    "models",
    "read_metrics",
    "read_pairs",
    "verify",
]
