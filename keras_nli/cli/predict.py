"""`keras-nli predict`: print a run's predictions for one pair or a file of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import keras_nli
from keras_nli.cli.options import cache_photos_option, reading_options, runtime_option
from keras_nli.cli.output import result_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import notice
from keras_nli.data.reader import PairReader
from keras_nli.data.results import Job, Output, Result
from keras_nli.data.rows import Row
from keras_nli.data.source import Source
from keras_nli.data.texts import TextReader
from keras_nli.errors import UserError
from keras_nli.runs.readers import reader_for

if TYPE_CHECKING:
    from keras_nli.inference.engine import Engine
    from keras_nli.inference.prediction import Prediction

# Pairs are sorted by length within a block, so a larger one wastes less on padding.
_BLOCK_ROWS = 2048
# What a result holds only where it applies, and the cell that a table has elsewhere.
_MARKS = {"error": None, "truncated": False, "blank": False, "photo": None, "warning": None}
_EITHER = (
    "Give either FILE, or --premise and --hypothesis (and any --image), or a classifier's --text."
)


def pair_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add RUN, and the two ways to give pairs."""
    options = [
        click.argument("run"),
        click.argument("file", required=False),
        click.option("--premise", help="Not needed by a run whose premise is the photo."),
        click.option("--hypothesis", help="With --premise: one pair, instead of a FILE."),
        click.option("--text", help="For a classifier: one text, instead of a FILE."),
        click.option("--image", metavar="PATH", help="The photo of that one pair."),
        click.option(
            "--images", metavar="FOLDER", help="FILE's photos. By default, the run's own folder."
        ),
        runtime_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def check_input(
    file: str | None,
    premise: str | None,
    hypothesis: str | None,
    text: str | None,
    image: str | None,
) -> None:
    has_pair = premise is not None or hypothesis is not None or bool(image)
    if sum([bool(file), has_pair, text is not None]) != 1 or (has_pair and hypothesis is None):
        raise click.UsageError(_EITHER)


def load_for(
    run: str, file: str | None, premise: str | None, runtime: str, cache_photos: bool = False
) -> "Engine":
    """Load the run, and raise a usage error if it needs a premise and none was given."""
    from keras_nli.inference.loading import engine_of

    engine = engine_of(keras_nli.load(run, runtime=runtime, cache_photos=cache_photos))
    if engine.uses_premise and not file and premise is None:
        raise click.UsageError(_EITHER)
    return engine


def rows_for(
    engine: "Engine", file: str, reading: dict[str, Any], keep_gold: bool = False
) -> PairReader | TextReader:
    """A reader of every row of the file, with the command's reading options."""
    return reader_for(
        Source(file, **reading),
        engine.provenance.settings,
        None,
        inputs=engine.inputs,
        numbered_labels=engine.provenance.numbered_labels() if keep_gold else None,
        keep_gold=keep_gold,
    )


@click.command()
@pair_options
@result_options("cache_photos")
@cache_photos_option
@reading_options
@needs_tensorflow
def predict(
    run: str,
    file: str | None,
    premise: str | None,
    hypothesis: str | None,
    text: str | None,
    image: str | None,
    images: str | None,
    runtime: str,
    output: Output,
    cache_photos: bool,
    **reading: Any,
) -> None:
    """Print RUN's prediction for every row of FILE, in order, or for one pair.

    A FILE of - is standard input.
    """
    check_input(file, premise, hypothesis, text, image)
    given = {"premise": premise, "hypothesis": hypothesis, "text": text, "image": image}
    premise = premise if text is None else text
    output.check([file, image], model=run)
    engine = load_for(run, file, premise, runtime, cache_photos).remembering_photos()
    if file:
        _predict_file(engine, _Rows(engine, rows_for(engine, file, reading), images), output)
        return
    cells = {name: value for name, value in given.items() if value is not None}
    result = _result(engine.predict(premise, hypothesis, image))
    output.write(Job([Row("1", "", {}, cells)], lambda rows: [result], _columns(engine.labels)))


class _Rows:
    """A file's rows, each with a `pair` whose photo is found. `search` counts the latest pass."""

    def __init__(
        self, engine: "Engine", reader: PairReader | TextReader, images: str | None
    ) -> None:
        self._engine, self._reader, self._images = engine, reader, images

    def __iter__(self) -> Iterator[Row]:
        self.search = self._engine.photo_search(self._images)
        for pair, row in self._reader.with_rows():
            row.fields = {"pair": self.search.locate(pair) if self._engine.uses_photos else pair}
            yield row


def _predict_file(engine: "Engine", rows: _Rows, output: Output) -> None:
    """Write a prediction for every row, and then fail if any row has an error in place of one."""
    marked: Counter[str] = Counter()
    first_error = None

    def answer(block: list[Row]) -> Iterable[Result]:
        engine.warn_if_unsuited(pairs := [row["pair"] for row in block])
        return map(_result, engine.answer(pairs))

    def count_marks(_: Row, result: Result) -> None:
        nonlocal first_error
        marked.update(result.keys() & _MARKS.keys())
        marked["unanswered"] += result["probabilities"] is None and "error" not in result
        first_error = first_error or result.get("error")

    job = Job(
        rows,
        answer,
        _columns(engine.labels),
        depends_on=lambda: {"the model": engine.provenance.identity()},
        files=lambda row: [row["pair"].image] if isinstance(row["pair"].image, Path) else [],
        block_rows=_BLOCK_ROWS,
        each=count_marks,
    )
    output.write(job)
    rows.search.tell_pairs_without_photo()
    rows.search.tell_missing_files()
    engine.tell_truncated(marked["truncated"])
    engine.tell_blank(marked["blank"])
    if marked["unanswered"]:
        notice(f"Rows that the model cannot judge, each with its reason: {marked['unanswered']:,}.")
    if marked["error"]:
        raise UserError(f"Rows with no answer: {marked['error']:,}. The first: {first_error}")


def _result(prediction: "Prediction") -> Result:
    return {name: value for name, value in vars(prediction).items() if name not in _MARKS or value}


def _columns(labels: Sequence[str]) -> dict[str, Callable[[Result], Any]]:
    def probability_of(label: str) -> Callable[[Result], float | None]:
        return lambda result: result["probabilities"] and result["probabilities"][label]

    return {
        "predicted_label": methodcaller("get", "label"),
        **{f"probability_{label}": probability_of(label) for label in labels},
        **{f"prediction_{mark}": methodcaller("get", mark, cell) for mark, cell in _MARKS.items()},
    }
