"""Scores a run on labelled files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli.errors import UserError
from keras_nli.evaluation import metrics
from keras_nli.evaluation.bracket_f1 import bracket_f1
from keras_nli.evaluation.label_order import tell_better_order
from keras_nli.evaluation.report import write_report
from keras_nli.evaluation.slices import accuracy_by_slice
from keras_nli.evaluation.test_sets import Files, Photos, TestSet, read_test_sets
from keras_nli.inference.predictor import Predictor, as_predictor
from keras_nli.models import registry
from keras_nli.recipe.results_tables import published_for

MAX_LISTED = 500


def evaluate(
    run: str | Path | Predictor,
    files: Files = None,
    *,
    images: str | Path | None = None,
    photos: Photos = "true",
    given_parses: bool = False,
    report: str | Path | None = None,
    against: str | Path | Predictor | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> dict[str, dict[str, Any]]:
    """Score a run, and return what `keras-nli evaluate --json` prints.

    Args:
        run: A run folder, or what `load` returned.
        files: Files or named corpora, or a mapping from names to them. By default, the recipe's
            test sets.
        images: The folder of photos, if not the one that the run was trained with.
        photos: Which photos the model sees. `"true"` gives each pair its own. `"shuffled"` and
            `"blank"` show how much the model relies on the right photo.
        given_parses: Give a tree model the files' own parses, not its parser's.
        report: Where to write an HTML page. The figures then also list the most confident mistakes
            and, for a model with photos, its accuracy with shuffled and blank ones.
        against: Another run, to compare with pair by pair.
        columns: The files' column for each field that is not found by its usual name.
        labels: The class names, in the order of the files' integer labels.
        label_map: The class of each value that needs one, such as `{"SUPPORTS": "entailment"}`.
        encoding: The encoding of text files. By default it is detected.

    Returns:
        The metrics of each test set, keyed by its name.
    """
    predictor, other = as_predictor(run), against and as_predictor(against)
    parsers = [p.tables for p in predictor.pipelines if p.preprocessor.reads_trees]
    _check_options(predictor, photos, given_parses and not parsers, report)
    published = published_for(predictor.run.recipe(), lambda name: registry.find(name).options)

    results = {}
    for test in read_test_sets(predictor, files, images, columns, labels, label_map, encoding):
        raw = test.raw_scores(predictor, photos, given_parses)
        predictor.tell_truncated()
        scores = test.in_classes(raw, predictor.labels)
        tell_better_order(test, scores.argmax(1))
        figures = results[test.name] = _figures(test, predictor, raw)
        if (
            photos == "true"
            and test.name in published
            and predictor.recipe.data.test.get(test.name) == test.source
        ):
            figures["published"] = published[test.name]
        if parsers and (f1 := bracket_f1(parsers[0], test.pairs)) is not None:
            figures["bracket_f1"] = f1
        if other:
            theirs = replace(test, photos=other.find_photos(test.pairs, images, by_premise=True))
            figures["against"] = _compare(
                test, scores, theirs.score(other, photos), str(other.run.path)
            )
        if report:
            figures |= _for_report(test, predictor, scores)
    if report:
        write_report(Path(report), predictor, results)
    return results


def _check_options(
    predictor: Predictor, photos: str, useless_parses: bool, report: str | Path | None
) -> None:
    if photos not in ("true", "shuffled", "blank"):
        raise UserError(f"photos must be true, shuffled or blank, not {photos!r}.")
    if photos != "true" and not predictor.uses_photos:
        raise UserError(
            f"{predictor.run.path} was trained without photos, so none can be {photos}."
        )
    if photos != "true" and report:
        raise UserError("A report already scores true, shuffled and blank photos: omit --photos.")
    if useless_parses:
        raise UserError(f"{predictor.run.path} reads no syntactic trees, so it cannot use parses.")
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is a web page, so its name must end in .html: {report}")


def _figures(test: TestSet, predictor: Predictor, raw: np.ndarray) -> dict[str, Any]:
    gold, scores = test.gold, test.in_classes(raw, predictor.labels)
    uncalibrated = test.in_classes(
        metrics.rescale(raw, 1 / predictor.temperature), predictor.labels
    )
    coverage = {"photo_coverage": 1 - test.photos.count(None) / len(gold)}
    return {
        **metrics.summarise(gold, scores, test.labels),
        "skipped": test.skipped,
        **(coverage if predictor.uses_photos else {}),
        "calibration": {
            "temperature": predictor.temperature,
            "before": metrics.calibration(gold, uncalibrated),
            "after": metrics.calibration(gold, scores),
        },
        "slices": accuracy_by_slice(test.pairs, scores.argmax(1) == gold),
    }


def _for_report(test: TestSet, predictor: Predictor, scores: np.ndarray) -> dict[str, Any]:
    gold = test.gold
    figures: dict[str, Any] = {"mistakes": _listing(test, scores, scores.argmax(1) != gold)}
    if predictor.uses_photos:
        views = {
            "true": scores,
            "shuffled": test.score(predictor, "shuffled"),
            "blank": test.score(predictor, "blank"),
        }
        figures["photos"] = {name: float((x.argmax(1) == gold).mean()) for name, x in views.items()}
    return figures


def _compare(test: TestSet, ours: np.ndarray, theirs: np.ndarray, name: str) -> dict[str, Any]:
    gold, differ = test.gold, ours.argmax(1) != theirs.argmax(1)
    return {
        "run": name,
        "accuracy": float((theirs.argmax(1) == gold).mean()),
        **metrics.compare(ours.argmax(1) == gold, theirs.argmax(1) == gold),
        "differing": int(differ.sum()),
        "pairs": _listing(test, ours, differ, theirs),
    }


def _listing(
    test: TestSet, scores: np.ndarray, chosen: np.ndarray, theirs: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """The chosen pairs, most confident first."""
    rows = [row for row in np.argsort(-scores.max(1), kind="stable") if chosen[row]]
    return [
        {
            **{name: getattr(test.pairs[row], name) for name in ("id", "premise", "hypothesis")},
            "gold": test.pairs[row].label,
            "label": test.labels[scores[row].argmax()],
            "confidence": float(scores[row].max()),
            **({} if theirs is None else {"other": test.labels[theirs[row].argmax()]}),
        }
        for row in rows[:MAX_LISTED]
    ]
