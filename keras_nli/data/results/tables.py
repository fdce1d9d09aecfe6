"""Lays out results as JSON Lines, or as a table of the input's rows with more columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import IO, Any

from keras_nli.data.results.csv_lines import csv_line
from keras_nli.data.results.job import Result
from keras_nli.data.results.workbook import open_workbook
from keras_nli.data.rows import Row
from keras_nli.escaping import json_text, visible

FORMATS = ("jsonl", "csv", "xlsx")

WriteBlock = Callable[[Sequence[Row], Sequence[Result]], object]


def json_lines(results: Iterable[Result]) -> bytes:
    return "".join(f"{json_text(result)}\n" for result in results).encode()


@contextmanager
def open_table(
    stream: IO[bytes],
    format: str,
    given: Sequence[str],
    added: Mapping[str, Callable[[Result], Any]],
) -> Iterator[WriteBlock]:
    """Yield a function that writes rows with their results.

    Args:
        stream: Where to write.
        format: One of `FORMATS`.
        given: The input's columns, which JSON Lines leaves out.
        added: The further columns, each with its cell of a result.
    """
    if format == "jsonl":
        yield lambda rows, results: stream.write(json_lines(results))
        return
    table = open_workbook(stream) if format == "xlsx" else nullcontext(partial(_write_csv, stream))
    with table as write_row:

        def write_block(rows: Sequence[Row], results: Sequence[Result]) -> None:
            for row, result in zip(rows, results, strict=True):
                write_row([*map(row.cells.get, given), *(cell(result) for cell in added.values())])

        write_row([*given, *_unused_names(list(added), given)])
        yield write_block


def _unused_names(names: list[str], taken: Sequence[str]) -> list[str]:
    """The input has these columns already if it holds an earlier job's results."""
    while {name.casefold() for name in names} & {str(name).casefold() for name in taken}:
        names = [f"new_{name}" for name in names]
    return names


def _write_csv(stream: IO[bytes], cells: Sequence[Any]) -> None:
    line = csv_line(cells)
    if stream.isatty():
        line = visible(line.removesuffix("\r\n")) + "\n"
    stream.write(line.encode(errors="backslashreplace"))
