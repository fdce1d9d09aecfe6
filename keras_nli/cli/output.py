"""Gives `predict`, `classify` and `verify` their options `--out`, `--format` and `--resume`."""

import functools
import json
import signal
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from keras_nli.data.results import FORMATS, Output
from keras_nli.storage.writing import is_stream

Command = Callable[..., None]

# The model and the input are compared by their contents, so they may move between two tries. The
# runtimes give the same answers.
_NOT_COMPARED = ("run", "file", "out", "format", "resume", "runtime")


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived, which stops a job as Ctrl-C does."""

    exit_code = 128 + signal.SIGTERM


def result_options(*unrelated: str) -> Callable[[Command], Command]:
    """Add the three options, which reach the command as one argument, `output`.

    Args:
        unrelated: The command's parameters that may change before a job is resumed.
    """

    def decorate(command: Command) -> Command:
        @click.option(
            "--out",
            metavar="FILE",
            type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
            help="Write this file, in the format of its extension, instead of printing.",
        )
        @click.option(
            "--format",
            type=click.Choice(FORMATS),
            help="csv and xlsx keep the input's columns and add the result's.  [default: jsonl]",
        )
        @click.option("--resume", is_flag=True, help="Go on with an interrupted job's --out.")
        @functools.wraps(command)
        def with_output(out: Path | None, format: str | None, resume: bool, **others: Any) -> None:
            if resume and not out:
                raise click.UsageError("--resume needs the --out of the interrupted job.")
            output = Output(out, _format_of(out, format), resume, _options(unrelated))
            with _stopping_at_sigterm():
                command(output=output, **others)

        return with_output

    return decorate


def _format_of(out: Path | None, format: str | None) -> str:
    """The format that the file's extension names. --format must agree, or else take its place."""
    extension = out.suffix.lower().removeprefix(".") if out else None
    if extension in FORMATS:
        if format not in (None, extension):
            raise click.UsageError(f"--format is {format}, but --out ends in .{extension}.")
        return extension
    if out and not format and not is_stream(out):
        raise click.UsageError("--out must end in .jsonl, .csv or .xlsx, or needs --format.")
    return format or "jsonl"


def _options(unrelated: Collection[str]) -> dict[str, str]:
    """The value of each option that bears on the results, by the name that the user types."""
    context = click.get_current_context()
    return {
        option.opts[0]: json.dumps(context.params.get(str(option.name)), default=str)
        for option in context.command.params
        if option.name not in (*_NOT_COMPARED, *unrelated)
    }


@contextmanager
def _stopping_at_sigterm() -> Iterator[None]:
    def stop(*_: Any) -> None:
        raise Terminated

    earlier = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
