"""Runs the training loop, in the same way on a CPU, on GPUs and on a cluster."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from keras_nli.console import notice, progress
from keras_nli.errors import UserError
from keras_nli.evaluation import metrics
from keras_nli.inference.calibration import fit_temperature
from keras_nli.recipe.schema import Recipe
from keras_nli.training.checkpoints import Checkpoints
from keras_nli.training.dataset.batching import Batches, Part, Shard, prefetched
from keras_nli.training.interruption import Interrupted, deferred_signals
from keras_nli.training.recorder import Recorder
from keras_nli.training.state import State
from keras_nli.training.steps import Steps

_STEPS_BETWEEN_SUMMARIES = 50


class Loop:
    def __init__(
        self,
        recipe: Recipe,
        labels: Sequence[str],
        steps: Steps,
        batches: dict[str, Batches],
        recorder: Recorder,
    ) -> None:
        self.settings, self.seed, self.labels = recipe.train, recipe.seed, labels
        self.steps, self.batches, self.recorder = steps, batches, recorder
        self.state = State.start(self.settings)
        self.best: list[np.ndarray] = []

    def resume(self, checkpoints: Checkpoints) -> None:
        if restored := checkpoints.restore():
            self.state, self.best = restored
            notice(f"Resuming after step {self.state.step:,}.")
        if not self.steps.agree(self.state.step):
            raise UserError(
                "The workers found different checkpoints. They must share the run folder."
            )

    def run(self) -> None:
        self._saved_at = time.monotonic()
        with deferred_signals() as signals:
            while not self.state.finished(self.settings):
                for _ in self.train_epoch():
                    self._save_if_due(signals)
                self._end_epoch()
                self._save_if_due(signals, due=True)
        self.steps.model.set_weights(self.best)
        self.recorder.finish(self.state, self.best)

    def train_epoch(self) -> Iterator[int]:
        """Train on the rest of this epoch, yielding each batch's size after its update."""
        state, settings = self.state, self.settings
        order = self.batches["train"].shuffled(self.seed, state.epoch)
        if settings.max_steps:
            order = order[: state.batch + settings.max_steps - state.step]
        recent: list[dict[str, float]] = []
        with progress(f"Epoch {state.epoch + 1}", len(order), state.batch) as advance:
            started = time.monotonic()
            for rows, parts in prefetched(self._parts, order[state.batch :]):
                rate = state.rate(settings, len(self.batches["train"]))
                figures = self.steps.train_in_parts(parts, rate, state.loss_scale)
                state.after_step(figures, len(rows), settings)
                seconds = time.monotonic() - started
                state.seconds += seconds
                recent.append(
                    {**figures, "learning_rate": rate, "pairs": len(rows), "seconds": seconds}
                )
                if state.step % _STEPS_BETWEEN_SUMMARIES == 0 or state.batch == len(order):
                    self.recorder.steps(recent, state.step)
                    recent = []
                advance(1, f"loss {state.means()['loss/total']:.3f}")
                yield len(rows)
                started = time.monotonic()

    def _parts(self, rows: np.ndarray) -> list[Part]:
        steps, replicas = self.steps, self.steps.strategy.num_replicas_in_sync
        return self.batches["train"].parts(rows, steps.replica_ids, replicas, steps.min_rows)

    def _shards(
        self, batches: Batches, order: list[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, list[Shard]]]:
        replicas = self.steps.strategy.num_replicas_in_sync
        return prefetched(
            lambda rows: [batches.shard(rows, i, replicas) for i in self.steps.replica_ids], order
        )

    def predict(self, batches: Batches) -> np.ndarray:
        """The current weights' probabilities for a split, `[pairs, classes]`."""
        return self._validate(batches)[""]

    def _validate(self, batches: Batches) -> dict[str, np.ndarray]:
        order, parts = batches.in_order(), []
        with progress("Validating", len(order)) as advance:
            for rows, shards in self._shards(batches, order):
                parts.append({k: x[: len(rows)] for k, x in self.steps.validate(shards).items()})
                advance()
        places = np.argsort(np.concatenate(order))
        return {
            level: np.concatenate([part[level] for part in parts])[places] for level in parts[0]
        }

    def _end_epoch(self) -> None:
        state, gold = self.state, self.batches["validation"].split.gold
        levels = self._validate(self.batches["validation"])
        probabilities = levels.pop("")
        if not np.isfinite(probabilities).all():
            raise state.diverged()
        summary = metrics.summarise(gold, probabilities, self.labels)
        validation: dict[str, Any] = {name: summary[name] for name in ("accuracy", "macro_f1")}
        for level, scores in levels.items():
            validation[f"accuracy/{level}"] = float((scores.argmax(1) == gold).mean())
            validation[f"loss/{level}"] = float(
                -np.log(scores[np.arange(len(gold)), gold] + 1e-30).mean()
            )
        record = {
            "learning_rate": state.rate(self.settings, len(self.batches["train"])),
            "train": state.means(),
            "validation": validation,
        }

        verdict = state.after_epoch(summary[self.settings.metric], self.settings)
        state.history.append(
            {"epoch": state.epoch, "step": state.step, "seconds": state.seconds, **record}
        )
        if verdict == "keep":
            self.best = self.steps.model.get_weights()
            state.temperature = fit_temperature(gold, probabilities)
        self.recorder.epoch(state, verdict)
        if verdict == "roll back":  # The optimizer keeps its moments.
            self.steps.model.set_weights(self.best)

    def _save_if_due(self, signals: list[int], due: bool = False) -> None:
        if (
            due
            or signals
            or time.monotonic() - self._saved_at >= 60 * self.settings.checkpoint_minutes
        ):
            self.recorder.checkpoint(self.state, self.best)
            self._saved_at = time.monotonic()
        if signals:
            message = f"Stopped after step {self.state.step:,}. Add --resume to go on from there."
            raise Interrupted(message, signals[0])
