"""`keras-nli predict`: print a run's predictions for one pair or a file of them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import keras_nli
from keras_nli.cli.options import cache_photos_option, reading_options
from keras_nli.cli.output import result_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.data.reader import PairReader
from keras_nli.data.results import Job, Output, Result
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
@result_options("images", "cache_photos")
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
    output: Output,
    cache_photos: bool,
    **reading: Any,
) -> None:
    """Print RUN's prediction for every row of FILE, in order, or for one pair.

    A FILE of - is standard input.
    """
    check_input(file, premise, hypothesis, image)
    output.check([file, image], model=run)
    predictor = load_for(run, file, premise, cache_photos)
    if file:
        reader = rows_for(predictor, file, reading)

        class Rows:
            def __iter__(self) -> Any:
                return (Row(*row) for row in reader.rows())

        def answer(rows: list[Row]) -> Any:
            return map(_result, predictor.predict_pairs([row.pair for row in rows], images))

        output.write(Job(Rows(), answer, _columns(predictor.labels), block_rows=2048))
    else:
        given = {"premise": premise, "hypothesis": hypothesis}
        row = Row(None, {name: text for name, text in given.items() if text is not None})
        result = _result(predictor.predict(premise, hypothesis, image))
        output.write(Job([row], lambda _: [result], _columns(predictor.labels)))


class Row(NamedTuple):
    pair: Any
    cells: dict[str, Any]


def _result(prediction: "Prediction") -> Result:
    always = ("id", "label", "probabilities")
    return {name: value for name, value in vars(prediction).items() if name in always or value}


def _columns(labels: list[str]) -> dict[str, Callable[[Result], Any]]:
    return {
        "predicted_label": lambda r: r["label"],
        **{f"probability_{x}": lambda r, x=x: (r["probabilities"] or {}).get(x) for x in labels},
        "prediction_error": lambda r: r.get("error"),
        "prediction_truncated": lambda r: r.get("truncated", False),
        "prediction_blank": lambda r: r.get("blank", False),
    }
