"""Chooses the scorer for a path or a name, and makes a `Predictor` of it.

Each scorer is imported only when it is chosen, since importing TensorFlow takes seconds.
"""

import reprlib
from os import PathLike
from pathlib import Path

from keras_nli.backend.generators import generators_left_alone
from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.predictor import Predictor
from keras_nli.inference.provenance import OnnxProvenance, Provenance, RunProvenance
from keras_nli.inference.scorer import Scorer, Settings
from keras_nli.recipe.schema import Ensemble
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.storage import hub


@generators_left_alone()
@root_logger_left_alone()
def load(run: str | Path, *, cache_photos: bool = False) -> Predictor:
    """Load a trained model for prediction. The run's corpus and word vectors are not needed.

    Args:
        run: A run folder, an ONNX folder that `export` wrote, or a pretrained NLI cross-encoder as
            `hf://OWNER/NAME` or a folder.
        cache_photos: Keep the features of new photos in the cache on disk, as `fit` does, so that
            they are never computed again. By default the cache is read but not written.
    """
    if not isinstance(run, str | PathLike):
        raise UserError(f"A run is a folder or an hf:// name, not {reprlib.repr(run)}.")
    folder, settings = RunFolder(run), Settings(cache_photos=cache_photos)
    if not folder.exists() and (exported := OnnxFolder(run)).exists():
        return Predictor(_open_onnx(exported), OnnxProvenance(exported), settings)
    if not folder.exists() and hub.is_encoder(run):
        return Predictor(_open_pretrained(str(run)), Provenance(str(run)), settings)
    predictor = Predictor(open_run(folder), RunProvenance(folder), settings)
    if not folder.manifest().finished:
        notice(f"{folder.path} has not finished training. This is its best model so far.")
    return predictor


def as_predictor(run: str | Path | Predictor) -> Predictor:
    return run if isinstance(run, Predictor) else load(run)


def open_run(run: RunFolder) -> Scorer:
    """The scorer of a run folder."""
    manifest, recipe = run.manifest(), run.recipe()
    if isinstance(recipe, Ensemble):
        members = {name: open_run(run.member(name)) for name in recipe.members}
        return EnsembleScorer(members, manifest.temperature)

    from keras_nli.inference.keras_scorer import KerasScorer

    return KerasScorer.open(run)


def _open_onnx(folder: OnnxFolder) -> Scorer:
    from keras_nli.inference.onnx_scorer import OnnxScorer

    return OnnxScorer(folder)


def _open_pretrained(source: str) -> Scorer:
    from keras_nli.inference.pretrained import open_pretrained

    return open_pretrained(source)
