"""Keeps the finished rows of a job beside its output, until the output is whole.

`OUT.partial.jsonl` holds the results, one a line. `OUT.resume` says what they answer: a line of
JSON with a checksum of each thing that they depend on, and then a line for each finished block,
with checksums of its rows and of its results. Both only grow, so a kill spoils a last line at most.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.data.results.job import Result
from keras_nli.data.results.survey import Block, Survey
from keras_nli.data.results.tables import json_lines
from keras_nli.errors import UserError
from keras_nli.storage.writing import copy_permissions, open_locked

_INPUT = "the input"
# The last line after an error, which the user may have to correct in the rows that remain.
_FAILED = "failed"


def kept_paths(out: Path) -> tuple[Path, Path]:
    """The file of finished rows, and the record of what they answer."""
    target = os.path.realpath(out) if out.is_symlink() else out
    return Path(f"{target}.partial.jsonl"), Path(f"{target}.resume")


class KeptRows:
    """The finished rows of the job that is writing `out`. Create it with `KeptRows.open`.

    Attributes:
        resumed_blocks: How many blocks an earlier job had finished.
    """

    def __init__(self, out: Path, file: IO[bytes]) -> None:
        self._file = file
        self._path, self._record = kept_paths(out)
        self._start_again = f"To start again, delete {self._path}."
        self._finishable: list[Block] = []
        self._rows = self.resumed_blocks = 0

    @classmethod
    @contextmanager
    def open(cls, out: Path, resume: bool) -> Iterator["KeptRows"]:
        """Lock the kept rows. They are deleted if the block ends well, and named if it does not."""
        path, record = kept_paths(out)
        path.parent.mkdir(parents=True, exist_ok=True)
        file = open_locked(path)
        if file is None:
            raise UserError(f"Another job is writing {out}. Wait for it, or choose another --out.")
        with file:
            kept = cls(out, file)
            if path.stat().st_size and not resume:
                raise UserError(
                    f"{path} holds the finished rows of an interrupted job. "
                    f"To go on from them, add --resume. {kept._start_again}"
                )
            copy_permissions(out, path)
            try:
                yield kept
                file.truncate(0)
            except BaseException as error:
                kept._stop(error)
                raise
            finally:
                if not os.fstat(file.fileno()).st_size:
                    record.unlink(missing_ok=True)
                    path.unlink(missing_ok=True)

    def start(self, depends_on: Mapping[str, Any], survey: Survey) -> None:
        """Take over the rows that an earlier job finished, or refuse if they answer another job."""
        checksums = {name: storage.fingerprint(value) for name, value in depends_on.items()}
        checksums[_INPUT] = storage.fingerprint(survey.blocks)
        # Once a bad row is corrected, the block before it will be longer, and is scored again.
        finishable = survey.blocks[:-1] if survey.error else survey.blocks
        marks = self._earlier_marks(checksums, survey) if self._path.stat().st_size else []

        self._file.seek(0)
        lines, end, rows = [], 0, 0
        for block, mark in zip(finishable, marks, strict=False):
            if mark != _mark(block, b"".join(islice(self._file, block.rows))):
                break
            lines.append(mark)
            end, rows = self._file.tell(), rows + block.rows
        if rows:
            notice(f"Resuming after row {rows:,} of {survey.rows:,}.")
        self._file.truncate(end)
        self._file.seek(0)
        header = json.dumps({"depends_on": checksums, "has_bad_row": bool(survey.error)})
        storage.write_text(self._record, "".join(f"{line}\n" for line in [header, *lines]))
        self._finishable, self._rows, self.resumed_blocks = finishable, rows, len(lines)

    def read(self, count: int) -> list[Result]:
        """The next results of the earlier job."""
        return [json.loads(line) for line in islice(self._file, count)]

    def add(self, index: int, results: list[Result]) -> None:
        """Keep the results of the block with that index."""
        self._file.write(content := json_lines(results))
        self._file.flush()
        self._rows += len(results)
        if index < len(self._finishable):
            self._note(_mark(self._finishable[index], content))

    def _earlier_marks(self, checksums: dict[str, str], survey: Survey) -> list[str]:
        try:
            header, *marks = self._record.read_text("ascii").split("\n")[:-1]
            earlier, had_bad_row = (
                json.loads(header)[key] for key in ("depends_on", "has_bad_row")
            )
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            raise UserError(
                f"Cannot resume: {self._record} is missing or damaged. {self._start_again}"
            ) from None
        failed = had_bad_row or _FAILED in marks
        marks = [mark for mark in marks if mark != _FAILED]
        finished = [mark.partition(" ")[0] for mark in marks]
        if failed and finished == [block.checksum for block in survey.blocks[: len(marks)]]:
            earlier[_INPUT] = checksums[_INPUT]  # Only rows that are still to do have changed.
        changed = [name for name in earlier | checksums if earlier.get(name) != checksums.get(name)]
        if changed:
            raise UserError(
                f"Cannot resume: {' and '.join(changed)} changed after the rows in {self._path} "
                f"were answered. Undo the change to go on from them. {self._start_again}"
            )
        return marks

    def _note(self, line: str) -> None:
        with self._record.open("a", encoding="ascii") as record:
            record.write(f"{line}\n")

    def _stop(self, error: BaseException) -> None:
        if not self._rows:
            return
        is_mistake = isinstance(error, UserError)
        if is_mistake:
            self._note(_FAILED)
        notice(
            f"The first {self._rows:,} results are kept in {self._path}. To go on, "
            f"{'correct the error below and ' * is_mistake}run the command again with --resume."
        )


def _mark(block: Block, results: bytes) -> str:
    return f"{block.checksum} {hashlib.sha256(results).hexdigest()}"
