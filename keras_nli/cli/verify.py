"""`keras-nli verify`: check each sentence of a claim against documents."""

import os
from dataclasses import replace
from pathlib import Path

import click

from keras_nli import storage
from keras_nli.cli.options import reading_options, runtime_option
from keras_nli.cli.output import result_options
from keras_nli.cli.startup import needs_tensorflow
from keras_nli.console import notice
from keras_nli.data.results import Output
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.verification.defaults import CLAIM_THRESHOLD, LANGUAGE

_PATH = click.Path(path_type=Path, readable=False)
_FAILED_STATUS = 3


@click.command(context_settings={"show_default": True})
@click.argument("run")
@click.argument("file", required=False, type=_PATH)
@click.option("--claim", help="With --document: one claim, instead of a FILE.")
@click.option(
    "--document",
    "documents",
    type=_PATH,
    multiple=True,
    help="A file or folder to check every claim against. May be repeated.",
)
@click.option("--question", help="The question that the claims answer.")
@click.option(
    "--threshold",
    type=float,
    help=f"The least score of a supported sentence.  [default: {CLAIM_THRESHOLD}]",
)
@click.option(
    "--fit-threshold",
    "examples",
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
    help="Write a page of the sentences beside their evidence, with the failures first.",
)
@click.option(
    "--fail-under",
    metavar="SHARE",
    type=float,
    help=f"Exit with status {_FAILED_STATUS} if a smaller share of the claims passes, such as 0.9.",
)
@result_options("documents", "threshold", "examples", "report", "fail_under", "label_map")
@runtime_option
@reading_options
@needs_tensorflow
def verify(
    run: str,
    file: Path | None,
    claim: str | None,
    documents: tuple[Path, ...],
    question: str | None,
    threshold: float | None,
    examples: Path | None,
    language: str,
    report: Path | None,
    fail_under: float | None,
    output: Output,
    runtime: str,
    columns: dict[str, str],
    label_map: dict[str, str],
    encoding: str | None,
) -> None:
    """Check whether documents support each sentence of a claim, a summary or an answer.

    FILE has the columns `document` and `claim`, or is a log of RAGAS or DeepEval. With --document
    it needs just the claims, and a Markdown file is one answer. A FILE of - is standard input. If
    it has a column `label`, the answers are also scored.
    """
    if (file is None) == (claim is None) or not (file or documents):
        raise click.UsageError("Give either FILE, or --document and --claim.")
    if threshold is not None and examples:
        raise click.UsageError("Give --threshold or --fit-threshold, not both.")
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise click.UsageError("--fail-under is a share from 0 to 1, such as 0.9.")
    inputs = [file, examples, *documents]
    output.check(inputs, model=run)
    if report:
        storage.check_output(report, [*inputs, output.path or "/dev/stdout"], run)
        storage.check_outside(report, inputs)
        if output.path and os.path.realpath(report) == os.path.realpath(output.path):
            raise click.UsageError("--report and --out must be two files.")

    # These take a moment to import, which `--help` should not wait for.
    from keras_nli.evaluation.metrics import check_threshold
    from keras_nli.inference.judge import Judge
    from keras_nli.inference.loading import engine_of
    from keras_nli.verification.claim_rows import ClaimRows
    from keras_nli.verification.job import VerifyJob
    from keras_nli.verification.report import Report
    from keras_nli.verification.sentences import language_code
    from keras_nli.verification.thresholds import Fitting

    threshold = CLAIM_THRESHOLD if threshold is None else threshold
    check_threshold(threshold)
    language, page = language_code(language), Report(report) if report else None
    source = Source(
        file or [claim], columns, label_map=label_map, encoding=encoding, name="--claim"
    )
    rows = ClaimRows(source if file else replace(source, columns=None), documents or None, question)
    # Refuse bad input before the model is downloaded.
    if next(iter(rows), None) is None and fail_under is not None:
        raise UserError(f"{file} has no claims, so --fail-under has nothing to pass.")
    fitting = Fitting(replace(source, path=examples)) if examples else None

    judge = Judge(engine_of(run, runtime))
    if fitting:
        threshold = fitting.threshold(judge, language)
        notice(f"Next time, give --threshold {threshold}.")
    job = VerifyJob(rows, judge, threshold, language, page)
    job.write(output)
    job.finish()
    metrics = job.summary.metrics()
    if fail_under is not None and metrics["passed_share"] < fail_under:
        notice(
            f"{metrics['failed']:,} of {metrics['claims']:,} claims failed, so the share that "
            f"passed, {metrics['passed_share']:.4g}, is under {fail_under:g}."
        )
        raise click.exceptions.Exit(_FAILED_STATUS)
