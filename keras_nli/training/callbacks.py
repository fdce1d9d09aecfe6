"""Calls ordinary Keras callbacks from our training loop."""

from collections.abc import Iterable, Sequence
from typing import Any

import keras

from keras_nli.errors import UserError
from keras_nli.runs.metrics import epoch_logs, keras_names
from keras_nli.training.state import State


def check_callbacks(callbacks: Any) -> list[keras.callbacks.Callback]:
    """Return the user's callbacks as a list, or refuse them before any slow work."""
    if callbacks is None:
        return []
    listed = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    for callback in listed:
        if not isinstance(callback, keras.callbacks.Callback):
            raise UserError(
                f"Each of callbacks must be an instance of keras.callbacks.Callback, not "
                f"{callback!r:.80}."
            )
        if isinstance(callback, keras.callbacks.BackupAndRestore):
            raise UserError("BackupAndRestore cannot restore our loop's state. Pass resume=True.")
    return listed


def _compiled_metrics() -> list[keras.Metric]:
    """Metrics from which a callback with mode="auto" learns that a higher score is better.

    It looks only at the metrics of a compiled model, which exist once they have been computed.
    """
    model, answer = keras.Sequential([keras.Input([2]), keras.layers.Identity()]), keras.ops.eye(2)
    model.compile(metrics=["accuracy", keras.metrics.F1Score("macro", name="macro_f1")])
    model.compute_metrics(None, answer, answer)
    return model.metrics


class Callbacks:
    """The user's callbacks, with a method for each event of the loop.

    They are shown a second model over the same layers. It carries the optimizer and the metrics
    that they expect to find, which must not be saved with the run's own model.
    """

    def __init__(
        self,
        callbacks: Sequence[keras.callbacks.Callback],
        model: keras.Model,
        optimizer: keras.optimizers.Optimizer,
    ) -> None:
        self._callbacks = callbacks
        self._model: keras.Model | None = None
        if callbacks:
            self._model = keras.Model(model.input, model.output, name=model.name)
            self._model.optimizer, self._model.stop_training = optimizer, False
            self._model.monitored_metrics = _compiled_metrics()
        self._call("set_model", self._model)

    @property
    def stop_requested(self) -> bool:
        return self._model is not None and bool(self._model.stop_training)

    def train_begin(self, epochs: int, steps: int) -> None:
        self._call("set_params", {"epochs": epochs, "steps": steps, "verbose": 1})
        self._call("on_train_begin", {})

    def epoch_begin(self, state: State) -> None:
        self._call("on_epoch_begin", state.epoch, {})

    def step_begin(self, state: State) -> None:
        self._call("on_train_batch_begin", state.batch, {})

    def step_end(self, state: State) -> None:
        if self._callbacks:  # As in Keras, the logs are the means over the epoch so far.
            self._call("on_train_batch_end", state.batch - 1, keras_names(state.means()))

    def validation_begin(self) -> None:
        self._call("on_test_begin", {})

    def epoch_end(self, record: dict[str, Any]) -> None:
        """Report an epoch, given as its record in metrics.json. Keras counts epochs from 0."""
        self._call("on_test_end", keras_names(record["validation"]))
        self._call("on_epoch_end", record["epoch"] - 1, epoch_logs(record))

    def train_end(self, last_record: dict[str, Any]) -> None:
        self._call("on_train_end", epoch_logs(last_record))

    def _call(self, method: str, *arguments: Any) -> None:
        for callback in self._callbacks:
            getattr(callback, method)(*arguments)
