"""`keras-nli predict`: print a run's predictions for one pair or a file of them."""

import itertools
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

import keras_nli
from keras_nli.cli.options import reading_options
from keras_nli.cli.output import json_text
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.data.csv_writer import csv_writer
from keras_nli.data.reader import PairReader
from keras_nli.errors import UserError
from keras_nli.runs.readers import reader_for

if TYPE_CHECKING:
    from keras_nli import Prediction, Predictor

Answers = Iterable[tuple["Prediction", dict[str, Any]]]

_EITHER = "Give either FILE, or --premise and --hypothesis (and any --image)."


def pair_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add RUN, and the two ways to give pairs."""
    options = [
        click.argument("run"),
        click.argument("file", required=False),
        click.option("--premise", help="Not needed by a run whose premise is the photo."),
        click.option("--hypothesis", help="With --premise: one pair, instead of a FILE."),
        click.option("--image", metavar="PATH", help="The photo of that one pair."),
        click.option(
            "--images", metavar="FOLDER", help="Where FILE's photos are, if not where they were."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def check_input(
    file: str | None, premise: str | None, hypothesis: str | None, image: str | None
) -> None:
    has_pair = premise is not None or hypothesis is not None or bool(image)
    if (file and has_pair) or (not file and hypothesis is None):
        raise click.UsageError(_EITHER)


def load_for(run: str, file: str | None, premise: str | None) -> "Predictor":
    """Load the run, and raise a usage error if it needs a premise and none was given."""
    predictor = keras_nli.load(run)
    if predictor.uses_premise and not file and premise is None:
        raise click.UsageError(_EITHER)
    return predictor


def rows_for(predictor: "Predictor", file: str, reading: dict[str, Any]) -> PairReader:
    """A reader of every row of the file, with the command's reading options."""
    data = predictor.provenance.data
    return reader_for(file, data, None, needs_premise=predictor.uses_premise, **reading)


@click.command()
@pair_options
@click.option(
    "--format",
    type=click.Choice(["jsonl", "csv"]),
    default="jsonl",
    help="csv keeps the input's columns and adds the answer's.",
)
@reading_options
@needs_tensorflow
def predict(
    run: str,
    file: str | None,
    premise: str | None,
    hypothesis: str | None,
    image: str | None,
    images: str | None,
    format: str,
    **reading: Any,
) -> None:
    """Print RUN's answer for every row of FILE, in order, or for one pair.

    A FILE of - is standard input.
    """
    check_input(file, premise, hypothesis, image)
    predictor = load_for(run, file, premise)
    answers: Answers
    if file:
        reader = rows_for(predictor, file, reading)
        # JSON rows may differ in their keys, and a CSV header must name them all.
        header = {key: None for _, row in reader.rows() for key in row} if format == "csv" else {}
        ahead, behind = itertools.tee(reader.rows())
        predictions = predictor.predict_pairs((pair for pair, _ in ahead), images)
        answers = zip(predictions, (row for _, row in behind), strict=True)
    else:
        given = {"premise": premise, "hypothesis": hypothesis}
        row = {name: text for name, text in given.items() if text is not None}
        answers, header = [(predictor.predict(premise, hypothesis, image), row)], dict.fromkeys(row)

    written = (
        _as_csv(answers, list(header), predictor.labels) if format == "csv" else _as_json(answers)
    )
    failures, first = 0, None
    for prediction in written:
        failures, first = failures + bool(prediction.error), first or prediction.error
    if failures:
        raise UserError(f"Rows with no answer: {failures:,}. The first: {first}")


def _as_json(answers: Answers) -> Iterable["Prediction"]:
    for prediction, _ in answers:
        always = ("id", "label", "probabilities")
        fields = {k: v for k, v in vars(prediction).items() if k in always or v}
        sys.stdout.write(json_text(fields) + "\n")
        yield prediction


def _as_csv(answers: Answers, header: list[str], labels: list[str]) -> Iterable["Prediction"]:
    added = ["predicted_label", *(f"probability_{label}" for label in labels), "prediction_error"]
    while set(added) & set(header):  # As when a file of predictions is scored by a second run.
        added = [f"new_{name}" for name in added]
    writer = csv_writer(sys.stdout)
    writer.writerow([*header, *added])
    for prediction, row in answers:
        scores = [(prediction.probabilities or {}).get(label) for label in labels]
        writer.writerow([*map(row.get, header), prediction.label, *scores, prediction.error])
        yield prediction
