"""Reads a job's input through before anything is scored."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from keras_nli import storage
from keras_nli.console import progress
from keras_nli.data.results.job import Job
from keras_nli.data.results.workbook import check_fits
from keras_nli.data.rows import Row
from keras_nli.errors import UserError


class Block(NamedTuple):
    """The size of a block, and a checksum of its rows and of the files that they name."""

    rows: int
    checksum: str


@dataclass
class Survey:
    """What the input holds, up to its first bad row.

    Attributes:
        columns: Every column of any row, in order. The rows of a JSON file may differ in theirs.
        blocks: The job's blocks.
        files: The checksum of each file that a row names, or None if it cannot be read.
        error: What is wrong with the first bad row, if there is one.
    """

    columns: dict[str, None] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    files: dict[Path, str | None] = field(default_factory=dict)
    error: UserError | None = None

    @property
    def rows(self) -> int:
        return sum(block.rows for block in self.blocks)

    @classmethod
    def of(cls, job: Job, format: str) -> "Survey":
        """Survey the job's input, and refuse it if the format cannot hold it."""
        survey, number = cls(), 0
        with progress("Reading rows", None) as advance:
            for block in survey._good_blocks(job):
                digest = hashlib.sha256()
                for row in block:
                    number += 1
                    if format == "xlsx":
                        check_fits(number, list(row.cells.values()))
                    survey.columns.update(dict.fromkeys(row.cells))
                    files = [survey._checksum(file) for file in job.files(row)]
                    digest.update(repr([row.cells, files]).encode())
                survey.blocks.append(Block(len(block), digest.hexdigest()))
                advance(len(block))
        return survey

    def _good_blocks(self, job: Job) -> Iterator[list[Row]]:
        try:
            yield from job.blocks()
        except UserError as error:
            self.error = error

    def _checksum(self, file: Path) -> str | None:
        if file not in self.files:
            try:
                self.files[file] = storage.checksum(file) if file.is_file() else None
            except OSError:
                self.files[file] = None
        return self.files[file]
