"""Saves and restores training state: all variables, the best weights and the loop's counters."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.training.state import State

_DAMAGE = (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile)


class Checkpoints:
    """The checkpoints of one run, each a single `.npz` file that is written atomically.

    `variables` includes the optimizer's state and dropout's seeds, which Keras's weight files omit.
    """

    def __init__(self, folder: Path, variables: Sequence[keras.Variable]) -> None:
        self.folder, self.variables = folder, variables

    def save(self, state: State, best: list[np.ndarray]) -> None:
        # NumPy makes an array of each variable only as it writes it.
        arrays: dict[str, Any] = {f"variable_{i}": x.value for i, x in enumerate(self.variables)}
        arrays |= {f"best_{i}": weight for i, weight in enumerate(best)}
        path = self.folder / f"step-{state.step:010}-epoch-{state.epoch:04}.npz"
        with storage.atomic(path) as scratch, scratch.open("wb") as file:
            np.savez(file, state=json.dumps(asdict(state)), **arrays)
        for damaged in (file for file in self._newest_first() if file > path):
            damaged.unlink()  # A later checkpoint can only be a damaged one that `restore` skipped.
        self.prune(keep=2)

    def prune(self, keep: int) -> None:
        for old in self._newest_first()[keep:]:
            old.unlink()

    def restore(self) -> tuple[State, list[np.ndarray]] | None:
        """Load the newest undamaged checkpoint. Returns None if none was ever written."""
        files = self._newest_first()
        for path in files:
            try:
                with np.load(path, allow_pickle=False) as file:
                    state = State(**json.loads(str(file["state"])))
                    values = [file[f"variable_{i}"] for i in range(len(self.variables))]
                    best = [file[name] for name in file.files if name.startswith("best_")]
            except _DAMAGE as error:
                notice(f"{path} is truncated or damaged ({error}), and is skipped.")
                continue
            for variable, value in zip(self.variables, values, strict=True):
                variable.assign(value)
            return state, best
        if files:
            raise UserError(
                f"Every checkpoint in {self.folder} is damaged. Train again, with a new --out."
            )
        return None

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("step-*.npz"), reverse=True)
