"""Reads a run's metrics.json, and gives its figures the names that Keras uses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keras_nli.errors import UserError
from keras_nli.runs import upgrade
from keras_nli.runs.folder import RunFolder

# The level of a model that has only one classifier.
ONLY_LEVEL = "model"


def read_metrics(run: str | Path) -> dict[str, Any]:
    """Read the figures that `fit` has recorded so far. This does not start TensorFlow.

    Args:
        run: A run folder.

    Returns:
        The contents of the run's metrics.json, and two more keys whose figures have the names of
        Keras's logs, such as `loss` and `val_accuracy`. `history` has a list for each name, with
        a value for each epoch. `best` has the values of the epoch whose model the run keeps. An
        ensemble has `members` instead, with the same dictionary for each member, by name. A
        classifier has no epochs, and its `best` is from its validation set or its cross-validation.
    """
    folder = RunFolder(run)
    folder.manifest()
    if not folder.metrics_file.exists():
        raise UserError(f"{run} has no metrics, since it has not finished an epoch.")
    metrics = folder.metrics()
    if "cross_validation" in metrics:
        figures = metrics.get("validation", metrics["cross_validation"])
        return {**metrics, "history": {}, "best": {f"val_{x}": y for x, y in figures.items()}}
    if "epochs" not in metrics:
        members = {member.path.name: read_metrics(member.path) for member in folder.members()}
        return {**metrics, "members": members}

    logs = [epoch_logs(record) for record in metrics["epochs"]]
    return {**metrics, "history": upgrade.history(logs), "best": logs[metrics["best_epoch"] - 1]}


def epoch_logs(record: Mapping[str, Any]) -> dict[str, float]:
    """One epoch's record in metrics.json, as the logs of `on_epoch_end`."""
    validation = keras_names(record["validation"])
    return {
        **keras_names(record["train"]),
        **{f"val_{name}": value for name, value in validation.items()},
        "learning_rate": record["learning_rate"],
    }


def keras_names(figures: Mapping[str, float]) -> dict[str, float]:
    """Rename TensorBoard's tags as Keras names its logs: `loss/phrase` becomes `phrase_loss`."""
    logs: dict[str, float] = {}
    for tag, value in figures.items():
        figure, _, level = tag.partition("/")
        if level == ONLY_LEVEL:
            logs.setdefault(figure, value)
        elif level in ("", "total"):
            logs[figure] = value
        else:
            logs[f"{level}_{figure}"] = value
    return logs
