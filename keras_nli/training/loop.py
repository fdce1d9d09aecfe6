"""Runs the training loop, in the same way on a CPU, on GPUs and on a cluster."""

import time
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from keras_nli.console import notice, progress
from keras_nli.encoders.fine_tuning import changing_weights
from keras_nli.errors import UserError
from keras_nli.evaluation import metrics
from keras_nli.inference.calibration import fit_temperature
from keras_nli.models import registry
from keras_nli.recipe.schema import Recipe
from keras_nli.training.callbacks import Callbacks
from keras_nli.training.checkpoints import Checkpoints
from keras_nli.training.dataset.batching import Batches, Part, Shard, prefetched
from keras_nli.training.dataset.training_data import TrainingData
from keras_nli.training.distribution import Cluster
from keras_nli.training.interruption import Interrupted, deferred_signals
from keras_nli.training.recorder import Recorder
from keras_nli.training.state import Scores, State, Verdict
from keras_nli.training.steps import PREDICTION, Steps

_STEPS_BETWEEN_SUMMARIES = 50


class Loop:
    """Trains a model on prepared data.

    Attributes:
        state: The counters that a checkpoint saves.
        best: The `changing_weights` of the best epoch so far.
    """

    def __init__(
        self, recipe: Recipe, model: keras.Model, data: TrainingData, cluster: Cluster
    ) -> None:
        self.settings, self.seed, self.labels = recipe.train, recipe.seed, data.corpus.labels
        xla = _uses_xla(recipe)
        self.training = data.training_batches(list(model.input), self.settings, fixed_shapes=xla)
        self.validation = data.validation_batches(list(model.input), self.settings)
        self.steps = Steps(model, self.settings, cluster, xla)
        self.state = State.start(self.settings)
        self.best: list[np.ndarray] = []
        self._recorder: Recorder | None = None
        self._callbacks = Callbacks([], model, self.steps.optimizer)

    @property
    def variables(self) -> list[keras.Variable]:
        """Everything that training changes, with the optimizer's state and dropout's seeds."""
        return [*self.steps.model.variables, *self.steps.optimizer.variables]

    def resume(self, checkpoints: Checkpoints) -> None:
        """Continue from the newest checkpoint, if there is one."""
        if restored := checkpoints.restore():
            self.state, self.best = restored
            notice(f"Resuming after step {self.state.step:,}.")
        if not self.steps.agree(self.state.step):
            raise UserError(
                "The workers found different checkpoints. They must share the run folder."
            )

    def run(self, recorder: Recorder | None, callbacks: Callbacks) -> None:
        """Train to the end, and leave the model with the weights of its best epoch."""
        self._recorder, self._callbacks, self._saved_at = recorder, callbacks, time.monotonic()
        callbacks.train_begin(self.settings.epochs, len(self.training))
        with deferred_signals() as signals:
            while not self.state.finished(self.settings):
                callbacks.epoch_begin(self.state)
                for _ in self.train_epoch():
                    if signals or self._checkpoint_is_due():
                        self._save_checkpoint()
                        self._stop_if_signalled(signals)
                self._end_epoch()
                self._stop_if_signalled(signals)
        self._restore_best()

    def train_epoch(self) -> Iterator[int]:
        """Train on the rest of this epoch, yielding each batch's size after its update."""
        state, settings = self.state, self.settings
        order = self.training.shuffled(self.seed, state.epoch)
        if settings.max_steps:
            order = order[: state.batch + settings.max_steps - state.step]
        recent: list[dict[str, float]] = []
        with progress(f"Epoch {state.epoch + 1}", len(order), state.batch) as advance:
            started = time.monotonic()
            for rows, parts in prefetched(self._parts, order[state.batch :]):
                self._callbacks.step_begin(state)
                rate = self._rate()
                figures = self.steps.train_in_parts(parts, rate, state.loss_scale)
                state.after_step(figures, len(rows), settings)
                seconds = time.monotonic() - started
                state.seconds += seconds
                self._callbacks.step_end(state)

                recent.append(
                    {**figures, "learning_rate": rate, "pairs": len(rows), "seconds": seconds}
                )
                is_last = state.batch == len(order) or self._callbacks.stop_requested
                if is_last or state.step % _STEPS_BETWEEN_SUMMARIES == 0:
                    if self._recorder:
                        self._recorder.steps(recent, state.step)
                    recent = []
                advance(1, f"loss {state.means()['loss/total']:.3f}")
                yield len(rows)
                if is_last:
                    break
                started = time.monotonic()

    def predict(self, batches: Batches) -> np.ndarray:
        """The current weights' probabilities for a split, `[pairs, classes]`."""
        return self._predict_levels(batches)[PREDICTION]

    def _rate(self) -> float:
        return self.state.rate(self.settings, len(self.training)) * self.steps.rate_change()

    def _parts(self, rows: np.ndarray) -> list[Part]:
        steps, replicas = self.steps, self.steps.strategy.num_replicas_in_sync
        return self.training.parts(rows, steps.replica_ids, replicas, steps.min_rows)

    def _predict_levels(self, batches: Batches) -> dict[str, np.ndarray]:
        """The probabilities of each level and of the `PREDICTION`, in the split's own order."""
        replicas = self.steps.strategy.num_replicas_in_sync

        def shards_of(rows: np.ndarray) -> list[Shard]:
            return [batches.shard(rows, replica, replicas) for replica in self.steps.replica_ids]

        order, parts = batches.in_order(), []
        with progress("Validating", len(order)) as advance:
            for rows, shards in prefetched(shards_of, order):
                padded = self.steps.validate(shards)
                parts.append({level: x[: len(rows)] for level, x in padded.items()})
                advance()
        places = np.argsort(np.concatenate(order))
        return {
            level: np.concatenate([part[level] for part in parts])[places] for level in parts[0]
        }

    def _end_epoch(self) -> None:
        """Validate, decide what becomes of the epoch's weights, and save a checkpoint."""
        state, gold = self.state, self.validation.split.gold
        self._callbacks.validation_begin()
        levels = self._predict_levels(self.validation)
        probabilities = levels.pop(PREDICTION)
        if not np.isfinite(probabilities).all():
            raise state.diverged()
        training, validation = state.means(), self._score(gold, probabilities, levels)
        answers = np.bincount(probabilities.argmax(1), minlength=len(self.labels))
        record = {
            "epoch": state.epoch + 1,
            "step": state.step,
            "seconds": state.seconds,
            "learning_rate": self._rate(),
            "train": training,
            "validation": validation,
            "answers": dict(zip(self.labels, answers.tolist(), strict=True)),
        }
        state.history.append(record)

        scores = Scores(
            validation[self.settings.metric], validation["loss"], training["loss/total"]
        )
        verdict = state.after_epoch(scores, self.settings)
        if verdict.is_best:
            self.best.clear()  # First, so that two copies are never held.
            self.best += [weight.numpy() for weight in changing_weights(self.steps.model)]
            state.temperature = fit_temperature(gold, probabilities)
        if self._recorder:
            self._recorder.epoch(state, verdict)
        try:
            self._callbacks.epoch_end(record)
        finally:  # A callback may raise to prune the run, which can then resume after this epoch.
            state.stopped = self._callbacks.stop_requested
            if verdict is Verdict.ROLL_BACK:  # The optimizer keeps its moments.
                self._restore_best()
            self._save_checkpoint()

    def _restore_best(self) -> None:
        for weight, value in zip(changing_weights(self.steps.model), self.best, strict=True):
            weight.assign(value)

    def _score(
        self, gold: np.ndarray, probabilities: np.ndarray, levels: dict[str, np.ndarray]
    ) -> dict[str, float]:
        summary = metrics.summarise(gold, probabilities, self.labels)
        figures = {name: summary[name] for name in ("accuracy", "macro_f1")}
        figures["loss"] = _cross_entropy(gold, probabilities)
        for level, level_probabilities in levels.items():
            figures[f"accuracy/{level}"] = float(np.mean(level_probabilities.argmax(1) == gold))
            figures[f"loss/{level}"] = _cross_entropy(gold, level_probabilities)
        return figures

    def _checkpoint_is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= 60 * self.settings.checkpoint_minutes

    def _save_checkpoint(self) -> None:
        if self._recorder:
            self._recorder.checkpoint(self.state, self.best)
        self._saved_at = time.monotonic()

    def _stop_if_signalled(self, signals: list[int]) -> None:
        if signals:
            message = f"Stopped after step {self.state.step:,}. Add --resume to go on from there."
            raise Interrupted(message, signals[0])


def _uses_xla(recipe: Recipe) -> bool:
    if recipe.train.xla != "auto":
        return bool(recipe.train.xla)
    return registry.find(recipe.model.name).xla and bool(tf.config.get_visible_devices("GPU"))


def _cross_entropy(gold: np.ndarray, probabilities: np.ndarray) -> float:
    return float(-np.log(probabilities[np.arange(len(gold)), gold] + 1e-30).mean())
