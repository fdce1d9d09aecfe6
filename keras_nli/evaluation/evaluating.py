"""Scores a model on labelled pairs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli import storage
from keras_nli.console import notice, stage
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.evaluation import metrics
from keras_nli.evaluation.label_order import tell_better_order
from keras_nli.evaluation.multi_label import multi_label_figures
from keras_nli.evaluation.report import write_report
from keras_nli.evaluation.slices import accuracy_by_slice
from keras_nli.evaluation.test_sets import (
    PhotoMode,
    Sources,
    TestSet,
    read_test_sets,
    sources_by_name,
)
from keras_nli.inference.calibration import scale
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.inference.predictor import Predictor

MAX_LISTED = 500


def evaluate(
    run: str | Path | Predictor,
    files: Sources = None,
    *,
    images: str | Path | None = None,
    photos: PhotoMode = "true",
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
        files: Files or named corpora; or labelled pairs in memory, as `Pair`s, tuples, mappings, a
            pandas DataFrame or a Hugging Face dataset; or a mapping from names to any of those.
            By default, the recipe's test sets.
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
        The metrics of each test set, keyed by its name. Unnamed pairs in memory are "pairs".
    """
    engine = engine_of(run).remembering_photos()
    other = engine_of(against).remembering_photos() if against else None
    _check_options(engine, photos, given_parses, report)
    if given_parses:
        engine = engine.with_given_parses()
    sources = sources_by_name(engine, files, Source(None, columns, labels, label_map, encoding))
    if engine.scorer.multi_label or (other and other.scorer.multi_label):
        if report or other:
            raise UserError("--report and --against are for models that give one class at a time.")
        return {name: multi_label_figures(engine, source) for name, source in sources.items()}
    if other and other.reads_texts != engine.reads_texts:
        raise UserError("A classifier of single texts can be compared only with another.")
    if report:
        inputs = [source.path for source in sources.values() if not source.in_memory]
        for model in filter(None, (engine, other)):
            storage.check_output(Path(report), inputs, model.name)

    results = {}
    for as_read in read_test_sets(engine, sources, images):
        if other:
            as_read = as_read.answerable_by(other, images)
        test = as_read.with_photos(engine, images)
        engine.warn_if_unsuited(test.pairs)
        with stage(f"Scoring {test.name}"):
            scores = engine.score_all(test.pairs_for(engine, photos))
        engine.tell_truncated(len(scores.truncated))
        probabilities = test.in_classes(scores.probabilities, engine.labels)
        tell_better_order(test, probabilities.argmax(1))

        figures = results[test.name] = _figures(test, engine, scores.probabilities)
        figures["truncated"] = len(scores.truncated)
        if scores.unanswered:
            figures["unanswered"] = len(scores.unanswered)
            notice(
                f"Pairs with no answer, which count as not entailed: {len(scores.unanswered):,}. "
                f"The first: {next(iter(scores.unanswered.values()))}"
            )
        if photos == "true" and (published := _published(test, engine)) is not None:
            figures["published"] = published
        figures |= engine.scorer.metrics(test.pairs)
        if other:
            theirs = as_read.with_photos(other, images).probabilities(other, photos)
            figures["against"] = _compare(test, probabilities, theirs, other.name)
        if report:
            figures |= _report_figures(test, engine, probabilities)
    if report:
        write_report(Path(report), engine.provenance, results)
    return results


def _check_options(
    engine: Engine, photos: str, given_parses: bool, report: str | Path | None
) -> None:
    if photos not in ("true", "shuffled", "blank"):
        raise UserError(f"photos must be true, shuffled or blank, not {photos!r}.")
    if photos != "true" and not engine.uses_photos:
        raise UserError(f"{engine.name} was trained without photos, so none can be {photos}.")
    if photos != "true" and report:
        raise UserError("A report already scores true, shuffled and blank photos: omit --photos.")
    if given_parses and not engine.scorer.uses_parses:
        raise UserError(f"{engine.name} reads no syntactic trees, so it cannot use parses.")
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is a web page, so its name must end in .html: {report}")


def _figures(test: TestSet, engine: Engine, own_classes: np.ndarray) -> dict[str, Any]:
    """The figures of every evaluation, from the probabilities of the engine's own classes."""
    gold, probabilities = test.gold, test.in_classes(own_classes, engine.labels)
    uncalibrated = test.in_classes(scale(own_classes, 1 / engine.temperature), engine.labels)
    figures = {**metrics.summarise(gold, probabilities, test.labels), "skipped": test.skipped}
    if engine.uses_photos:
        figures["photo_coverage"] = sum(bool(pair.image) for pair in test.pairs) / len(gold)
        figures["missing_photos"] = len(test.missing_photos)
    figures["calibration"] = {
        "temperature": engine.temperature,
        "before": metrics.calibration(gold, uncalibrated),
        "after": metrics.calibration(gold, probabilities),
    }
    figures["slices"] = accuracy_by_slice(test.pairs, probabilities.argmax(1) == gold)
    return figures


def _published(test: TestSet, engine: Engine) -> float | None:
    """The published accuracy, if this is a paper's model on one of its recipe's test sets."""
    provenance = engine.provenance
    own_sets = provenance.data.test if provenance.data else {}
    is_own_set = test.source is not None and own_sets.get(test.name) == test.source
    return provenance.published().get(test.name) if is_own_set else None


def _report_figures(test: TestSet, engine: Engine, probabilities: np.ndarray) -> dict[str, Any]:
    wrong = probabilities.argmax(1) != test.gold
    figures: dict[str, Any] = {"mistakes": _list_pairs(test, probabilities, wrong)}
    if engine.uses_photos:
        by_mode = {
            "true": probabilities,
            "shuffled": test.probabilities(engine, "shuffled"),
            "blank": test.probabilities(engine, "blank"),
        }
        figures["photos"] = {
            mode: float((each.argmax(1) == test.gold).mean()) for mode, each in by_mode.items()
        }
    return figures


def _compare(test: TestSet, ours: np.ndarray, theirs: np.ndarray, name: str) -> dict[str, Any]:
    gold, differ = test.gold, ours.argmax(1) != theirs.argmax(1)
    return {
        "run": name,
        "accuracy": float((theirs.argmax(1) == gold).mean()),
        **metrics.compare(ours.argmax(1) == gold, theirs.argmax(1) == gold),
        "differing": int(differ.sum()),
        "pairs": _list_pairs(test, ours, differ, theirs),
    }


def _list_pairs(
    test: TestSet, ours: np.ndarray, chosen: np.ndarray, theirs: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """The chosen pairs, most confident first, with another model's answer if it is given."""
    rows = [row for row in np.argsort(-ours.max(1), kind="stable") if chosen[row]]
    entries = []
    for row in rows[:MAX_LISTED]:
        pair = test.pairs[row]
        entry = {
            "id": pair.id,
            "premise": pair.premise,
            "hypothesis": pair.hypothesis,
            "gold": pair.label,
            "label": test.labels[ours[row].argmax()],
            "confidence": float(ours[row].max()),
        }
        if row in test.missing_photos:
            entry["photo"] = "missing"
        if theirs is not None:
            entry["other"] = test.labels[theirs[row].argmax()]
        entries.append(entry)
    return entries
