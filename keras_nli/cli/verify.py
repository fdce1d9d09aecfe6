"""`keras-nli verify`: check each sentence of a claim against a document."""

from pathlib import Path
from typing import Any

import click

import keras_nli
from keras_nli.cli.options import reading_options
from keras_nli.cli.output import json_text
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE

_PATH = click.Path(path_type=Path, readable=False)


@click.command(context_settings={"show_default": True})
@click.argument("run")
@click.argument("file", required=False, type=_PATH)
@click.option("--claim", help="With --document: one claim, instead of a FILE.")
@click.option("--document", type=_PATH, help="The text file to check every claim against.")
@click.option(
    "--threshold",
    type=float,
    help=f"The least score of a supported sentence.  [default: {CLAIM_THRESHOLD}]",
)
@click.option(
    "--fit-threshold",
    metavar="FILE",
    type=_PATH,
    help="Use the threshold that fits this file of documents, claims and labels best.",
)
@click.option(
    "--language",
    metavar="CODE",
    default=LANGUAGE,
    help="The language whose abbreviations do not end a sentence.",
)
@click.option(
    "--report",
    metavar="FILE.html",
    type=_PATH,
    help="Write a page of the sentences beside their evidence.",
)
@reading_options
@needs_tensorflow
def verify(
    run: str,
    file: Path | None,
    claim: str | None,
    threshold: float | Path | None,
    fit_threshold: Path | None,
    **options: Any,
) -> None:
    """Check whether a document of any length supports each sentence of a claim.

    FILE has the columns `document` and `claim`, or with --document just the claims. A FILE of - is
    standard input. If it has a column `label`, the answers are also scored.
    """
    if (file is None) == (claim is None) or not (file or options["document"]):
        raise click.UsageError("Give either FILE, or --document and --claim.")
    if threshold is None:
        threshold = fit_threshold or CLAIM_THRESHOLD
    elif fit_threshold:
        raise click.UsageError("Give --threshold or --fit-threshold, not both.")
    for result in keras_nli.verify(run, file or [claim or ""], threshold=threshold, **options):
        click.echo(json_text(result.as_dict()))
