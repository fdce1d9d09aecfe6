"""Writes the training loop's output: the model, checkpoints, metrics and TensorBoard logs."""

from collections.abc import Callable, Sequence

import keras
import numpy as np

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.inference.inspection import Sample
from keras_nli.layers import Transformer, WordEmbedding
from keras_nli.runs.folder import RunFolder
from keras_nli.training.checkpoints import Checkpoints
from keras_nli.training.state import State
from keras_nli.training.summaries import Summaries


def count_parameters(model: keras.Model) -> int:
    """Trainable parameters without word vectors, as the papers count them."""
    layers = [x.pieces if isinstance(x, Transformer) else x for x in model.layers]
    words = {id(w) for layer in layers if isinstance(layer, WordEmbedding) for w in layer.weights}
    return sum(int(np.prod(w.shape)) for w in model.trainable_weights if id(w) not in words)


class Recorder:
    """A recorder that writes nothing, for the workers of a cluster other than the chief."""

    def steps(self, recent: Sequence[dict[str, float]], step: int) -> None:
        pass

    def epoch(self, state: State, verdict: str) -> None:
        pass

    def checkpoint(self, state: State, best: list[np.ndarray]) -> None:
        pass

    def finish(self, state: State, best: list[np.ndarray]) -> None:
        pass


class RunRecorder(Recorder):
    """Writes the run folder.

    Args:
        current_model: Returns the model to save, with the current weights.
        read_samples: Returns that model's outputs for a few fixed validation pairs.
    """

    def __init__(
        self,
        run: RunFolder,
        checkpoints: Checkpoints,
        current_model: Callable[[], keras.Model],
        read_samples: Callable[[], list[Sample]],
    ) -> None:
        self.run, self.checkpoints = run, checkpoints
        self.current_model, self.read_samples = current_model, read_samples
        self.summaries = Summaries(run.tensorboard)

    def steps(self, recent: Sequence[dict[str, float]], step: int) -> None:
        means = {name: float(np.mean([each[name] for each in recent])) for name in recent[0]}
        means["pairs_per_second"] = means.pop("pairs") / means.pop("seconds")
        self.summaries.scalars("train", means, step)

    def epoch(self, state: State, verdict: str) -> None:
        record = state.history[-1]
        validation, model = record["validation"], self.current_model()
        remark = {"keep": " Best so far.", "roll back": " Rolling back, at half the rate."}
        notice(
            f"Epoch {state.epoch}: loss {record['train']['loss/total']:.3f}, validation accuracy "
            f"{validation['accuracy']:.1%}, macro-F1 {validation['macro_f1']:.3f}."
            + remark.get(verdict, "")
        )
        if verdict == "keep":
            self._save_model(model, state, finished=False)
            self.summaries.pictures(self.read_samples(), state.step)
        self._save_metrics(model, state)
        self.summaries.scalars("validation", validation, state.step)

    def checkpoint(self, state: State, best: list[np.ndarray]) -> None:
        self.checkpoints.save(state, best)

    def finish(self, state: State, best: list[np.ndarray]) -> None:
        model = self.current_model()
        self._save_metrics(model, state)
        self._save_model(model, state, finished=True)
        self.checkpoints.prune(keep=1)
        notice(f"Finished. {self.run.path} holds the best model, of epoch {state.best_epoch}.")

    def _save_model(self, model: keras.Model, state: State, finished: bool) -> None:
        with storage.atomic(self.run.model_file) as scratch:
            model.save(scratch)
        changes = {"finished": finished, "temperature": state.temperature}
        self.run.write_manifest(self.run.manifest().model_copy(update=changes))

    def _save_metrics(self, model: keras.Model, state: State) -> None:
        figures = {
            "parameters": count_parameters(model),
            "training_seconds": state.seconds,
            "best_epoch": state.best_epoch,
            "epochs": state.history,
        }
        storage.write_json(self.run.metrics_file, figures)
