"""`keras-nli explain`: write a page or a picture that explains a run's predictions."""

import itertools
from pathlib import Path
from typing import Any

import click

from keras_nli import storage
from keras_nli.cli.options import reading_options
from keras_nli.cli.predict import check_input, load_for, pair_options, rows_for
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import echo, notice


@click.command()
@pair_options
@click.option(
    "--out", metavar="FILE", required=True, help="A page (.html) or a picture (.png, .svg)."
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    help="How many of FILE's rows.",
)
@reading_options
@needs_tensorflow
def explain(
    run: str,
    file: str | None,
    premise: str | None,
    hypothesis: str | None,
    text: str | None,
    image: str | None,
    images: str | None,
    runtime: str,
    out: str,
    limit: int,
    **reading: Any,
) -> None:
    """Show why RUN answers as it does, for one pair or for the rows of FILE."""
    from keras_nli.explanation.explaining import check_format, explain_pairs

    check_input(file, premise, hypothesis, text, image)
    premise = premise if text is None else text
    check_format(out, 1)
    storage.check_output(Path(out), [file, image], model=run)
    engine = load_for(run, file, premise, runtime)
    if file:
        rows = iter(rows_for(engine, file, reading, keep_gold=True))
        pairs = engine.find_photos(itertools.islice(rows, limit), images)
        if next(rows, None):
            notice(f"Explaining the first {limit} rows of {file}. --limit changes that.")
        check_format(out, len(pairs))
        storage.check_output(Path(out), [x.image for x in pairs if isinstance(x.image, Path)])
    else:
        pairs = [engine.pair(premise, hypothesis, image)]
    echo(explain_pairs(engine, pairs).save(out))
