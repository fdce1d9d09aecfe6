"""Describes a command's work on rows, and divides the rows into blocks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_nli.data.rows import Row
from keras_nli.errors import UserError

_BLOCK_CHARACTERS = 2**24

Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """Rows, and how to answer them.

    Attributes:
        rows: The input, which is iterated more than once.
        answer: Gives a result, made of JSON's types, for each row of one block. Its results must
            not depend on earlier blocks, which a resumed job skips.
        columns: The columns that a table adds to the input's, each with its cell of a result.
        depends_on: What the results depend on besides the rows and the options, as JSON values.
            A refusal to resume quotes the key, such as "the model".
        files: The files that a row names, which are part of the input.
        block_rows: The rows of the largest block, and so the most that an interruption loses.
        each: Is shown every row and its result, in order, those of an interrupted job included.
    """

    rows: Iterable[Row]
    answer: Callable[[list[Row]], Iterable[Result]]
    columns: Mapping[str, Callable[[Result], Any]]
    depends_on: Callable[[], Mapping[str, Any]] = dict
    files: Callable[[Row], Iterable[Path]] = lambda row: ()
    block_rows: int = 64
    each: Callable[[Row, Result], object] = lambda row, result: None

    def blocks(self) -> Iterator[list[Row]]:
        """The rows in blocks, which start small so that the first results come soon.

        A model's last digits depend on which pairs share a batch. A block's end therefore depends
        on the rows up to it alone, and a resumed job makes the same batches as an unbroken one.
        The good rows before a bad one are yielded before its error is raised.
        """
        block: list[Row] = []
        wanted, characters = max(1, self.block_rows // 16), 0
        try:
            for row in self.rows:
                block.append(row)
                characters += sum(len(str(cell)) for cell in row.cells.values())
                if len(block) == wanted or characters > _BLOCK_CHARACTERS:
                    yield block
                    block, wanted, characters = [], min(2 * wanted, self.block_rows), 0
        except UserError:
            if block:
                yield block
            raise
        if block:
            yield block
