"""Runs a job, and writes its results to a file or to standard output."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from keras_nli import storage
from keras_nli.console import notice, progress
from keras_nli.data.results.job import Job
from keras_nli.data.results.kept import KeptRows, kept_paths
from keras_nli.data.results.survey import Survey
from keras_nli.data.results.tables import open_table
from keras_nli.errors import UserError
from keras_nli.storage.writing import is_stream
from keras_nli.version import VERSION


@dataclass(frozen=True)
class Output:
    """Where a command's results go.

    Attributes:
        path: A file, which appears only once it is whole, or a pipe or device. By default,
            standard output.
        format: One of `FORMATS`.
        resume: Whether to go on from the rows that an interrupted job finished.
        options: The command's options that bear on its results, as JSON values.
    """

    path: Path | None = None
    format: str = "jsonl"
    resume: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    def check(self, inputs: Iterable[str | Path | None], model: str | Path | None = None) -> None:
        """Refuse to write over an input. The arguments are those of `storage.check_output`."""
        if self.path is None:
            storage.check_output(Path("/dev/stdout"), inputs)  # As in `>> FILE`.
            return
        inputs = list(inputs)
        for path in (self.path, *kept_paths(self.path)):
            storage.check_output(path, inputs, model)
        storage.check_outside(self.path, inputs)

    def write(self, job: Job) -> None:
        """Answer the job's rows, and write the results."""
        if self.path and not is_stream(self.path):
            self._write_file(job, self.path)
            return
        if self.resume:
            raise UserError("--resume needs --out FILE, and cannot go on with a pipe or a device.")
        with self.path.open("ab") if self.path else nullcontext(sys.stdout.buffer) as stream:
            if self.format == "xlsx" and stream.isatty():
                raise UserError("A workbook cannot be printed. Give --out FILE.xlsx.")
            survey = Survey() if self.format == "jsonl" else Survey.of(job, self.format)
            if survey.error:
                raise survey.error
            self._run(job, survey, stream, None)

    def _write_file(self, job: Job, path: Path) -> None:
        with KeptRows.open(path, self.resume) as kept:
            survey = Survey.of(job, self.format)
            self.check(survey.files)
            if survey.error and not survey.blocks:
                raise survey.error
            kept.start({"keras-nli's version": VERSION, **self.options, **job.depends_on()}, survey)
            if survey.error:
                notice(f"The job will stop at a bad row, and keep those before it: {survey.error}")
            with storage.atomic(path) as scratch, scratch.open("wb") as stream:
                self._run(job, survey, stream, kept)

    def _run(self, job: Job, survey: Survey, stream: IO[bytes], kept: KeptRows | None) -> None:
        # A bar would be drawn over results that are printed on the terminal.
        bar = progress("Rows", survey.rows or None, hidden=stream.isatty())
        table = open_table(stream, self.format, list(survey.columns), job.columns)
        with bar as advance, table as write_block:
            for index, rows in enumerate(job.blocks()):
                if kept and index < kept.resumed_blocks:
                    results = kept.read(len(rows))
                else:
                    results = list(job.answer(rows))
                    if kept:
                        kept.add(index, results)
                write_block(rows, results)
                stream.flush()
                for row, result in zip(rows, results, strict=True):
                    job.each(row, result)
                advance(len(rows))
        if survey.error:  # The bad row was corrected meanwhile, but the survey had stopped at it.
            raise survey.error
