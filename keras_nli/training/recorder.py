"""Writes a run folder as training goes: the model, checkpoints, metrics and TensorBoard logs."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_nli import storage
from keras_nli.backend.keras_files import save_keras_file
from keras_nli.console import notice
from keras_nli.models.registry import options_of
from keras_nli.runs.folder import FORMAT, Manifest, RunFolder
from keras_nli.storage import hub
from keras_nli.training import photo_check
from keras_nli.training.build import count_parameters
from keras_nli.training.checkpoints import Checkpoints
from keras_nli.training.dataset import input_files
from keras_nli.training.dataset.training_data import TrainingData
from keras_nli.training.plan import Plan
from keras_nli.training.samples import SampleReader
from keras_nli.training.state import State, Verdict
from keras_nli.training.summaries import Summaries

_REMARKS = {
    Verdict.BETTER: " Best so far.",
    Verdict.LOWER_LOSS: " Best so far, by its validation loss.",
    Verdict.GO_ON: "",
    Verdict.ROLL_BACK: " Rolling back, at half the rate.",
}


class Recorder:
    """Writes the run folder. In a cluster, only the chief has one.

    Args:
        model: The model that is being trained.
        saved_model: The model to save, which is given that one's weights first if it is another.
    """

    def __init__(
        self,
        plan: Plan,
        run: RunFolder,
        checkpoints: Checkpoints,
        data: TrainingData,
        model: keras.Model,
        saved_model: keras.Model,
    ) -> None:
        self._run, self._checkpoints, self._data = run, checkpoints, data
        self._recipe, self._encoder = plan.recipe, plan.encoder
        self._model, self._saved_model = model, saved_model
        self._summaries = Summaries(run.tensorboard)
        self._samples = SampleReader(saved_model, data)

    def start(self) -> None:
        """Write the files that training does not change, ending with the manifest.

        A folder counts as a run only once it has a manifest.
        """
        run, recipe, corpus, store = self._run, self._recipe, self._data.corpus, self._data.store
        if run.exists():
            manifest = run.manifest()
            # If the recipe has changed, a finished run may have more epochs to train.
            manifest.finished = manifest.finished and run.recipe(options_of) == recipe
            manifest.format, manifest.numbered_labels = FORMAT, run.numbered_labels()
            run.write_manifest(manifest)
        else:
            manifest = Manifest(
                labels=corpus.labels,
                numbered_labels=corpus.numbered_labels,
                data=corpus.checksums,
                commits=input_files.commits(recipe, uses_photos=bool(store)),
            )
        run.write_recipe(recipe)
        corpus.assets.save(run.tables_file)
        if self._encoder:
            hub.copy_settings(self._encoder.source, run.encoder)
        if store:
            storage.write_json(run.photo_links_file, corpus.photo_links)
            with storage.atomic(run.backbone) as scratch:
                store.backbone.save(scratch)
                storage.remove(run.backbone)
        manifest.tables_checksum = run.tables_checksum()
        run.write_manifest(manifest)

    def steps(self, recent: Sequence[dict[str, float]], step: int) -> None:
        means = {name: float(np.mean([each[name] for each in recent])) for name in recent[0]}
        means["pairs_per_second"] = means.pop("pairs") / means.pop("seconds")
        self._summaries.scalars("train", means, step)

    def epoch(self, state: State, verdict: Verdict) -> None:
        record = state.history[-1]
        validation = record["validation"]
        notice(
            f"Epoch {state.epoch}: loss {record['train']['loss/total']:.3f}, validation accuracy "
            f"{validation['accuracy']:.1%}, macro-F1 {validation['macro_f1']:.3f}."
            + _REMARKS[verdict]
        )
        if verdict.is_best:
            self._save_model(state, finished=False)
        if verdict is Verdict.BETTER:
            self._summaries.pictures(self._samples.read(), state.step)
        self._save_metrics(state)
        self._summaries.scalars("validation", validation, state.step)

    def checkpoint(self, state: State, best: list[np.ndarray]) -> None:
        self._checkpoints.save(state, best)

    def finish(self, state: State) -> None:
        self._save_metrics(state)
        self._save_model(state, finished=True)
        self._checkpoints.prune(keep=1)
        best = f"the best model, of epoch {state.best_epoch}"
        notice(f"Finished. {self._run.path} holds {'its start' if state.kept_start else best}.")

    def photo_check(self, check: dict[str, Any]) -> None:
        storage.write_json(self._run.metrics_file, {**self._run.metrics(), "photo_check": check})
        notice(photo_check.describe(check, self._recipe))

    def _save_model(self, state: State, finished: bool) -> None:
        if self._saved_model is not self._model:
            self._saved_model.set_weights(self._model.get_weights())
        save_keras_file(self._saved_model, self._run.model_file)
        manifest = self._run.manifest()
        manifest.finished, manifest.temperature = finished, state.temperature
        self._run.write_manifest(manifest)

    def _save_metrics(self, state: State) -> None:
        figures = {
            "parameters": count_parameters(self._saved_model),
            "training_seconds": state.seconds,
            "best_epoch": state.best_epoch,
            "epochs": state.history,
        }
        if state.kept_start:
            figures["kept_start"] = True
        storage.write_json(self._run.metrics_file, figures)
