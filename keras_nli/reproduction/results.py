"""Gathers each row's runs into the figures that a table shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy

from keras_nli.evaluation import metrics
from keras_nli.recipe.results_tables import ResultsTable, Row
from keras_nli.reproduction.scoring import (
    CONTROLS,
    SHUFFLED_PHOTOS,
    SHUFFLED_PREMISES,
    VALIDATION,
    main_set,
)

_FEWEST_TO_RANK = 3


@dataclass
class Outcome:
    """What came of training and scoring one row of a table.

    Attributes:
        comparable: Whether its runs used the paper's data, word vectors and photos.
        answers: The result of `scoring.answers`, by seed.
        metrics: Each run's training metrics.
        errors: The message of each run that failed.
    """

    row: Row
    comparable: bool = False
    answers: dict[int, dict[str, dict[str, np.ndarray]]] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def gather(
    table: ResultsTable, outcomes: Sequence[Outcome], overrides: dict[str, Any]
) -> dict[str, Any]:
    """The table's results, as they are written to its JSON file."""
    main = next(outcome for outcome in outcomes if outcome.row.recipe == table.main)
    golds = {
        name: each["gold"]
        for outcome in outcomes
        for answers in outcome.answers.values()
        for name, each in answers.items()
        if name not in CONTROLS
    }
    tested_on = main_set(golds)
    rows = [_row(outcome, main, tested_on) for outcome in outcomes]
    return {
        "title": table.title,
        "overrides": overrides,
        "main": main.row.name,
        "tested_on": tested_on,
        "majority": {
            name: float(np.bincount(gold).max() / len(gold)) for name, gold in golds.items()
        },
        "order": {name: tau for name in golds if (tau := _order(rows, name)) is not None},
        "rows": rows,
    }


def _order(rows: Sequence[dict[str, Any]], name: str) -> float | None:
    """Kendall's tau between our accuracies on a set and the published ones, if it is defined."""
    both = [row for row in rows if name in row["accuracy"] and name in row["published"]]
    if len(both) < _FEWEST_TO_RANK:
        return None
    ours = [row["accuracy"][name]["mean"] for row in both]
    tau = scipy.stats.kendalltau(ours, [row["published"][name] for row in both]).statistic
    return None if np.isnan(tau) else float(tau)


def _row(outcome: Outcome, main: Outcome, tested_on: str) -> dict[str, Any]:
    row, runs = outcome.row, list(outcome.answers.values())
    result = {
        **row.model_dump(),
        "comparable": outcome.comparable,
        "errors": outcome.errors,
        "accuracy": {},
    }
    if not runs:
        return result
    for name in (name for name in runs[0] if name not in CONTROLS):
        scores = [float(run[name]["right"].mean()) for run in runs]
        deviation = float(np.std(scores, ddof=1)) if len(scores) > 1 else None
        result["accuracy"][name] = {
            "mean": float(np.mean(scores)),
            "deviation": deviation,
            "runs": scores,
        }
    result["parameters"] = outcome.metrics[0]["parameters"]
    result["training_seconds"] = float(
        np.mean([each["training_seconds"] for each in outcome.metrics])
    )
    if SHUFFLED_PREMISES in runs[0]:
        result["shuffled_premises"] = _change(runs, SHUFFLED_PREMISES, VALIDATION)
    if SHUFFLED_PHOTOS in runs[0] and main_set(runs[0]) == tested_on:
        result["shuffled_photos"] = _change(runs, SHUFFLED_PHOTOS, tested_on)
    if outcome is not main and (seeds := sorted(outcome.answers.keys() & main.answers.keys())):
        ours, theirs = (each.answers[seeds[0]].get(tested_on) for each in (outcome, main))
        if ours and theirs and np.array_equal(ours["gold"], theirs["gold"]):
            result["against_main"] = metrics.compare(ours["right"], theirs["right"])
    return result


def _change(runs: Sequence[dict[str, dict[str, np.ndarray]]], control: str, name: str) -> float:
    """The mean change in accuracy on the set `name` under a control, such as shuffled premises.

    A control may cover only the first pairs of the set, so it is compared with the same pairs.
    """
    shuffled = [run[control]["right"] for run in runs]
    true = [run[name]["right"][: len(shuffled[0])] for run in runs]
    return float(np.mean(shuffled) - np.mean(true))
