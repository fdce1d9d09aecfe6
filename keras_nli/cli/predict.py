"""`keras-nli predict`: print a run's predictions for one pair or a file of them."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import keras_nli
from keras_nli.cli.options import cache_photos_option, reading_options
from keras_nli.cli.prediction_output import FORMATS, PredictionWriter
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.data.reader import PairReader
from keras_nli.errors import UserError
from keras_nli.runs.readers import reader_for

if TYPE_CHECKING:
    from keras_nli import Prediction, Predictor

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
            "--images", metavar="FOLDER", help="FILE's photos. By default, the run's own folder."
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


def load_for(
    run: str, file: str | None, premise: str | None, cache_photos: bool = False
) -> "Predictor":
    """Load the run, and raise a usage error if it needs a premise and none was given."""
    predictor = keras_nli.load(run, cache_photos=cache_photos)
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
    type=click.Choice(FORMATS),
    default="jsonl",
    help="csv and xlsx keep the input's columns and add the prediction's.",
)
@click.option(
    "--out",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, in the format of its extension, instead of printing.",
)
@cache_photos_option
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
    out: Path | None,
    cache_photos: bool,
    **reading: Any,
) -> None:
    """Print RUN's prediction for every row of FILE, in order, or for one pair.

    A FILE of - is standard input.
    """
    check_input(file, premise, hypothesis, image)
    if out:
        format = _format_of(out, format)
        if file and out.resolve() == Path(file).resolve():
            raise click.UsageError("--out would overwrite FILE. Give it another name.")
    elif format == "xlsx" and sys.stdout.isatty():
        raise click.UsageError("A workbook cannot be printed. Give --out FILE.xlsx.")
    predictor = load_for(run, file, premise, cache_photos)
    writer = PredictionWriter(format, out, predictor.labels)
    if file:
        _predict_file(predictor, rows_for(predictor, file, reading), images, writer)
    else:
        given = {"premise": premise, "hypothesis": hypothesis}
        row = {name: text for name, text in given.items() if text is not None}
        writer.survey(lambda: [row])
        writer.write([(predictor.predict(premise, hypothesis, image), row)])


def _format_of(out: Path, format: str) -> str:
    """The format that the file's extension names. --format must agree, or else take its place."""
    source = click.get_current_context().get_parameter_source("format")
    is_given, extension = source != ParameterSource.DEFAULT, out.suffix.lower().removeprefix(".")
    if extension not in FORMATS:
        if not is_given:
            raise click.UsageError("--out must end in .jsonl, .csv or .xlsx, or needs --format.")
        return format
    if is_given and format != extension:
        raise click.UsageError(f"--format is {format}, but --out ends in .{extension}.")
    return extension


def _predict_file(
    predictor: "Predictor", reader: PairReader, images: str | None, writer: PredictionWriter
) -> None:
    """Write a prediction for every row, and then fail if any row has an error in place of one."""
    failures, first_error = 0, None

    def counting_errors(predictions: Iterable["Prediction"]) -> Iterator["Prediction"]:
        nonlocal failures, first_error
        for prediction in predictions:
            failures += bool(prediction.error)
            first_error = first_error or prediction.error
            yield prediction

    writer.survey(lambda: (row for _, row in reader.rows()))
    to_score, to_write = itertools.tee(reader.rows())
    predictions = predictor.predict_pairs((pair for pair, _ in to_score), images)
    writer.write(zip(counting_errors(predictions), (row for _, row in to_write), strict=True))
    if failures:
        raise UserError(f"Rows with no answer: {failures:,}. The first: {first_error}")
