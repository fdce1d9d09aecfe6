"""Opens a stored model with the scorer that suits it.

Each scorer is imported only when it is chosen, since importing TensorFlow takes seconds.
"""

from pathlib import Path

from keras_nli.backend.generators import generators_left_alone
from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.console import notice
from keras_nli.inference.engine import Engine
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.onnx_scorer import OnnxScorer
from keras_nli.inference.predictor import Predictor, engine_inside
from keras_nli.inference.provenance import provenance_of
from keras_nli.inference.scorer import Scorer
from keras_nli.recipe.schema import Ensemble
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.runs.resolving import Checkpoint, resolve_model


def load(run: str | Path, *, cache_photos: bool = False) -> Predictor:
    """Load a trained model for prediction. The run's corpus and word vectors are not needed.

    Args:
        run: A run folder, an ONNX folder that `export` wrote, or a pretrained NLI cross-encoder or
            SigLIP, as `hf://OWNER/NAME` or a folder.
        cache_photos: Keep the features of new photos in the cache on disk, as `fit` does, so that
            they are never computed again. So too SigLIP's vectors of new sentences. By default the
            cache is read but not written.
    """
    stored = resolve_model(run)
    if isinstance(stored, OnnxFolder):
        return Predictor(OnnxScorer(stored), provenance_of(stored))
    return Predictor(open_in_keras(stored, cache_photos), provenance_of(stored))


def engine_of(model: str | Path | Predictor | Engine) -> Engine:
    """The engine of a predictor, or of the model of that name."""
    if isinstance(model, Engine):
        return model
    return engine_inside(model if isinstance(model, Predictor) else load(model))


@generators_left_alone()
@root_logger_left_alone()
def open_in_keras(stored: RunFolder | Checkpoint, cache_photos: bool = False) -> Scorer:
    """A `KerasScorer`, an `EnsembleScorer` of them, or a `DualEncoderScorer` of `KerasTowers`."""
    if isinstance(stored, Checkpoint):
        from keras_nli.inference.pretrained import open_pretrained

        return open_pretrained(stored.source, cache_photos)
    scorer = _open_run(stored, cache_photos)
    if not stored.manifest().finished:
        notice(f"{stored.path} has not finished training. This is its best model so far.")
    return scorer


def _open_run(run: RunFolder, cache_photos: bool) -> Scorer:
    manifest, recipe = run.manifest(), run.recipe()
    if isinstance(recipe, Ensemble):
        members = {name: _open_run(run.member(name), cache_photos) for name in recipe.members}
        return EnsembleScorer(members, manifest.temperature)

    from keras_nli.inference.keras_scorer import KerasScorer

    return KerasScorer.open(run, cache_photos)
