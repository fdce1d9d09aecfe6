"""Measures `classifier_custom`: from five examples a class, and as the student of an NLI model.

    python tools/measure_classifier.py few FOLDER snips [--setfit]
    python tools/measure_classifier.py student FOLDER snips MODEL
    python tools/measure_classifier.py rates FOLDER snips MODEL

FOLDER has NAME_train.jsonl.gz and NAME_test.jsonl.gz. Each figure is given for three draws from the
first. Times are CPU seconds, without imports.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np
from classifying import samples
from classifying.samples import Labelled

import keras_nli
from keras_nli import console
from keras_nli.cli.startup import start_tensorflow
from keras_nli.evaluation.metrics import roc_auc
from keras_nli.storage import hub

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES, UNLABELLED = 5, 1000
# The students' texts are drawn from this many, so that the teacher reads no more.
POOL = 1500


@contextmanager
def trained(rows: list[Any], **settings: Any) -> Iterator[tuple[keras_nli.Predictor, float]]:
    """The classifier, and the time of its training."""
    start_tensorflow()
    fit = keras_nli.fit
    with tempfile.TemporaryDirectory() as folder, console.recording():
        started = time.process_time()
        run = fit("classifier_custom", {"data.train": rows, **settings}, out=Path(folder, "run"))
        seconds = time.process_time() - started
        yield keras_nli.load(run), seconds


def accuracy(model: Any, test: list[Labelled], *classes: Any, **options: Any) -> float:
    results = keras_nli.classify(model, [row.text for row in test], *classes, **options)
    return statistics.fmean(x.label == row.label for x, row in zip(results, test, strict=True))


def show(name: str, figures: list[float], scale: float = 100) -> None:
    each = ", ".join(f"{scale * figure:.1f}" for figure in figures)
    click.echo(f"{name}: {scale * statistics.fmean(figures):.1f} ({each})")


@click.group(help=__doc__)
def main() -> None:
    hub.client()  # This turns its telemetry off, for SetFit too.


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("name")
@click.option("--setfit", is_flag=True, help="Train SetFit instead, which must be installed.")
@click.option("--draws", default=3)
def few(folder: Path, name: str, setfit: bool, draws: int) -> None:
    train, everything = (samples.read(folder, f"{name}_{split}") for split in ("train", "test"))
    test, scores, areas = samples.in_scope(everything), [], []
    for seed in range(draws):
        examples = samples.few_of_each(train, EXAMPLES, seed)
        if setfit:
            from classifying.set_fit import train_and_score

            scores.append(train_and_score(ENCODER, examples, test, seed))
            continue
        with trained(examples) as (model, seconds):
            scores.append((accuracy(model, test), seconds))
            if len(test) < len(everything):
                results = keras_nli.classify(model, [row.text for row in everything], other="-")
                fits = np.array([row.label != samples.OUT_OF_SCOPE for row in everything])
                areas.append(roc_auc(fits, np.array([result.fit for result in results])))
    show("Accuracy", [score for score, _ in scores])
    show("Seconds", [seconds for _, seconds in scores], scale=1)
    if areas:
        show("Out-of-scope AUC", areas)


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("name")
@click.argument("teacher")
@click.option("--texts", default=700, help="How many test texts to score.")
def student(folder: Path, name: str, teacher: str, texts: int) -> None:
    train = samples.read(folder, f"{name}_train")
    test = samples.sample(samples.read(folder, f"{name}_test"), texts)
    classes, template = samples.classes_of(train), samples.TEMPLATES[name]
    settings = {
        "data.labels": classes,
        "train.teacher": teacher,
        "train.distillation.template": template,
    }
    scores: dict[str, list[float]] = {"Student": [], f"With {EXAMPLES} examples a class": []}
    for seed in range(3):
        drawn = samples.sample(samples.sample(train, POOL), UNLABELLED, seed)
        unlabelled: list[Any] = [{"text": row.text} for row in drawn]
        both = [*samples.few_of_each(train, EXAMPLES, seed), *unlabelled]
        for figures, rows in zip(scores.values(), (unlabelled, both), strict=True):
            with trained(rows, **settings) as (model, _):
                figures.append(accuracy(model, test))
    for title, figures in scores.items():
        show(title, figures)
    show("Teacher", [accuracy(teacher, test, classes, template=template)])


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("name")
@click.argument("teacher")
def rates(folder: Path, name: str, teacher: str) -> None:
    """Texts a CPU second, once each model has answered."""
    train, test = (samples.read(folder, f"{name}_{split}") for split in ("train", "test"))

    def rate(model: Any, rows: list[Labelled], *classes: Any, **options: Any) -> float:
        accuracy(model, train[:8], *classes, **options)
        started = time.process_time()
        accuracy(model, rows, *classes, **options)
        return len(rows) / (time.process_time() - started)

    with trained(samples.few_of_each(train, EXAMPLES, 0)) as (model, _):
        show("Classifier", [rate(model, test) for _ in range(3)], scale=1)
    classes, template = samples.classes_of(train), samples.TEMPLATES[name]
    model = keras_nli.load(teacher)
    drawn = (samples.sample(test, 30, seed) for seed in range(3))
    show("Teacher", [rate(model, rows, classes, template=template) for rows in drawn], scale=1)


if __name__ == "__main__":
    main()
