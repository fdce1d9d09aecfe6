"""Writes `predict`'s output: JSON Lines, or the input's rows with more columns, as CSV or xlsx."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from keras_nli import storage
from keras_nli.cli.output import json_text
from keras_nli.data.csv_writer import CsvWriter

if TYPE_CHECKING:
    from keras_nli import Prediction

FORMATS = ("jsonl", "csv", "xlsx")

Row = Mapping[str, Any]


class PredictionWriter:
    """Writes predictions in one format.

    Args:
        format: One of `FORMATS`.
        out: The file to write, which appears only once it is whole. By default, standard output.
        labels: The model's class names.
    """

    def __init__(self, format: str, out: Path | None, labels: Sequence[str]) -> None:
        self._format, self._out, self._labels = format, out, labels
        self._columns: list[str] = []

    def survey(self, read_rows: Callable[[], Iterable[Row]]) -> None:
        """Learn the input's columns, and check that the format can hold it, before any scoring."""
        if self._format == "jsonl":
            return
        # JSON rows may differ in their keys, and the header must name them all.
        self._columns = list({column: None for row in read_rows() for column in row})
        if self._format == "xlsx":
            from keras_nli.data.xlsx_writer import check_fits  # openpyxl is slow to import.

            cells = (list(row.values()) for row in read_rows())
            check_fits(itertools.chain([self._header()], cells))

    def write(self, answers: Iterable[tuple["Prediction", Row]]) -> None:
        """Write each prediction, given with the input row that it answers."""
        table = itertools.chain([self._header()], itertools.starmap(self._cells, answers))
        with self._open() as stream:
            if self._format == "jsonl":
                stream.writelines(_json_line(prediction) for prediction, _ in answers)
            elif self._format == "csv":
                CsvWriter(stream).writerows(table)
            else:
                from keras_nli.data.xlsx_writer import write_xlsx

                write_xlsx(stream, table, "predictions")

    def _header(self) -> list[str]:
        added = ["predicted_label", *(f"probability_{label}" for label in self._labels)]
        added += ["prediction_error", "prediction_truncated", "prediction_blank"]
        # The input has these columns already if it holds another run's predictions.
        while set(added) & set(self._columns):
            added = [f"new_{name}" for name in added]
        return [*self._columns, *added]

    def _cells(self, prediction: "Prediction", row: Row) -> list[Any]:
        probabilities = prediction.probabilities or {}
        return [
            *map(row.get, self._columns),
            prediction.label,
            *map(probabilities.get, self._labels),
            prediction.error,
            prediction.truncated,
            prediction.blank,
        ]

    @contextmanager
    def _open(self) -> Iterator[IO[Any]]:
        is_binary = self._format == "xlsx"
        if self._out is None:
            yield sys.stdout.buffer if is_binary else sys.stdout
            return
        with storage.atomic(self._out) as scratch:
            if is_binary:
                file: IO[Any] = scratch.open("wb")
            else:
                file = scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="")
            with file:
                yield file


def _json_line(prediction: "Prediction") -> str:
    """`error`, `truncated` and `blank` appear only where they apply."""
    always = ("id", "label", "probabilities")
    fields = {name: value for name, value in vars(prediction).items() if name in always or value}
    return json_text(fields) + "\n"
