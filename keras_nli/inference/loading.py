"""Opens a stored model with the scorer that suits it.

Whatever needs TensorFlow is imported only when it is chosen, since that takes seconds.
"""

import zipfile
from functools import partial
from pathlib import Path

from keras_nli.backend.generators import generators_left_alone
from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.inference.dual_encoder import DualEncoderScorer
from keras_nli.inference.engine import Engine
from keras_nli.inference.ensemble_scorer import EnsembleScorer
from keras_nli.inference.onnx_scorer import OnnxScorer
from keras_nli.inference.onnx_towers import OnnxTowers
from keras_nli.inference.predictor import Predictor, engine_inside
from keras_nli.inference.provenance import provenance_of
from keras_nli.inference.runtimes import converted, prefers_onnx
from keras_nli.inference.scorer import Scorer
from keras_nli.recipe.schema import Ensemble, Recipe
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.runs.resolving import Checkpoint, resolve_model
from keras_nli.storage import hub
from keras_nli.text.assets import TextAssets
from keras_nli.text.sentence_vectors import SentenceSettings

_MODELS_FOR_ONNX = ("cross_encoder", "classifier")


def load(run: str | Path, *, runtime: str = "auto", cache_photos: bool = False) -> Predictor:
    """Load a trained model for prediction. The run's corpus and word vectors are not needed.

    Args:
        run: A run folder, an ONNX folder that `export` wrote, or a pretrained NLI cross-encoder or
            SigLIP, as `hf://OWNER/NAME` or a folder.
        runtime: "keras", "onnx" or "auto". The last converts a text cross-encoder, a classifier or
            SigLIP once, and then runs it in ONNX Runtime, unless there is a GPU.
        cache_photos: Keep the features of new photos in the cache on disk, as `fit` does, so that
            they are never computed again. So too SigLIP's vectors of new sentences. By default the
            cache is read but not written.
    """
    stored = resolve_model(run)
    scorer: Scorer
    if isinstance(stored, OnnxFolder):
        if runtime != "auto" and not prefers_onnx(runtime):
            raise UserError(f"{stored.path} is an ONNX export, which Keras cannot run.")
        stored.check_whole()
        scorer = OnnxScorer(stored)
    elif isinstance(stored, Checkpoint):
        scorer = _open_checkpoint(stored, runtime, cache_photos)
    else:
        scorer = _open_run(stored, runtime, cache_photos)
        if not stored.manifest().finished:
            notice(f"{stored.path} has not finished training. This is its best model so far.")
    return Predictor(scorer, provenance_of(stored))


def engine_of(model: str | Path | Predictor | Engine, runtime: str = "auto") -> Engine:
    """The engine of a predictor, or of the model of that name in that runtime."""
    if isinstance(model, Engine):
        return model
    return engine_inside(model if isinstance(model, Predictor) else load(model, runtime=runtime))


def _open_checkpoint(checkpoint: Checkpoint, runtime: str, cache_photos: bool) -> Scorer:
    source, in_keras = checkpoint.source, partial(_open_in_keras, checkpoint, cache_photos)
    if not prefers_onnx(runtime):
        return in_keras()
    if not (path := converted(source, hub.identity(source), runtime, in_keras, _write)):
        return in_keras()
    if (folder := OnnxFolder(path)).exists():
        return OnnxScorer(folder)
    return DualEncoderScorer(OnnxTowers(path), SentenceSettings.load(path), cache_photos)


def _open_run(run: RunFolder, runtime: str, cache_photos: bool) -> Scorer:
    manifest, recipe = run.manifest(), run.recipe()
    if isinstance(recipe, Ensemble):
        members = {x: _open_run(run.member(x), runtime, cache_photos) for x in recipe.members}
        return EnsembleScorer(members, manifest.temperature)

    in_keras = partial(_open_in_keras, run, cache_photos)
    # An unfinished run would have to be converted again after each better epoch.
    is_wanted = prefers_onnx(runtime) and (manifest.finished or runtime == "onnx")
    if is_wanted and (assets := _assets_for_onnx(run, recipe)):
        identity = [run.model_checksums(), manifest.model_dump(), recipe.data.inputs]
        if path := converted(str(run.path), identity, runtime, in_keras, _write):
            return OnnxScorer(OnnxFolder(path), assets)
    scorer = in_keras()  # If the run is damaged, this says how.
    if runtime == "onnx":
        raise UserError(
            "ONNX Runtime is for SigLIP, classifiers, and cross-encoders that read only text with "
            f"a tokenizer.json. {run.path} is none of those: leave the runtime at auto."
        )
    return scorer


def _assets_for_onnx(run: RunFolder, recipe: Recipe) -> TextAssets | None:
    """The run's tokenizer, if its model is one that converts."""
    is_whole = zipfile.is_zipfile(run.model_file)
    if recipe.model.name not in _MODELS_FOR_ONNX or run.backbone.exists() or not is_whole:
        return None
    run.check_tables()
    assets = TextAssets.load(run.tables_file)
    return assets if assets.tokenizer_json else None


@generators_left_alone()
@root_logger_left_alone()
def _open_in_keras(stored: RunFolder | Checkpoint, cache_photos: bool) -> Scorer:
    if isinstance(stored, Checkpoint):
        from keras_nli.inference.pretrained import open_pretrained

        return open_pretrained(stored.source, cache_photos)
    from keras_nli.inference.keras_scorer import KerasScorer

    return KerasScorer.open(stored, cache_photos)


def _write(scorer: Scorer, folder: Path) -> None:
    from keras_nli.inference import converting

    converting.write_scorer(scorer, folder)
