"""Lines up the cells of a CSV or TSV row with its header, or says why they cannot be."""

import re
from collections import Counter
from collections.abc import Sequence

from keras_nli.data import conventions
from keras_nli.data.cells import CellError
from keras_nli.data.columns import Columns
from keras_nli.data.labels import is_class_word, looks_like_label

_PROSE = re.compile(r"(\S+ +){3}\S|\S \S+[.!?]$|[。！？]$")
_UNQUOTED = "Is there an unquoted comma? Put quotes around text that holds the separator."


class Aligner:
    """Pads short rows, and refuses rows whose cells an unquoted separator has shifted.

    Blank cells past the last column are allowed, as are missing cells after the sentences, so a
    row's width alone does not reveal a shift. Each row is therefore compared with `head`, the
    file's first rows.
    """

    def __init__(self, columns: Columns, header: list[str], head: Sequence[Sequence[str]]) -> None:
        places = {field: header.index(name) for field, name in columns.match(header).items()}
        self._header = header
        self._after_text = 1 + max(
            places[field] for field in (*columns.required, "premise") if field in places
        )
        self._label_at = places.get("label", len(header))
        widths = Counter(sorted(map(len, head)))
        self._usual_width = max(widths, key=widths.__getitem__, default=0)
        regular = [cells for cells in head if len(cells) == self._usual_width]
        self._usual_after_text = {_cell(cells, self._after_text) for cells in regular}
        self._labels = {_cell(cells, self._label_at) for cells in regular} - {""}
        self._plain_labels = {"", *(label for label in self._labels if not _is_prose(label))}

    def __call__(self, cells: Sequence[str]) -> Sequence[str]:
        width = len(self._header)
        if len(cells) == width and _cell(cells, self._label_at) in self._plain_labels:
            return cells
        if len(cells) != width:
            cells = conventions.mended(self._header, cells)
        if len(cells) < self._after_text:
            raise CellError(
                f"expected {width} cells, but found {len(cells)}. Remove the row if it is a note, "
                "or put quotes around text that holds a line break."
            )
        if len(cells) > width and (any(map(str.strip, cells[width:])) or self._has_moved(cells)):
            raise CellError(f"expected {width} cells, but found {len(cells)}. {_UNQUOTED}")
        if self._label_has_moved(cells):
            label = _cell(cells, self._label_at)[:60]
            raise CellError(f"'{label}' stands where the label should. {_UNQUOTED}")
        return [*cells, *[""] * (width - len(cells))]

    def _has_moved(self, cells: Sequence[str]) -> bool:
        """Whether a row is unusually wide, with something unusual just after its sentences."""
        cell = _cell(cells, self._after_text)
        is_usual = cell in self._usual_after_text or looks_like_label(cell)
        return len(cells) != self._usual_width and not is_usual

    def _label_has_moved(self, cells: Sequence[str]) -> bool:
        """Whether the label's cell holds a sentence, and a later cell holds a label."""
        if not _is_prose(_cell(cells, self._label_at)):
            return False
        later = [cell.strip() for cell in cells[self._label_at + 1 :] if not _is_prose(cell)]
        return any(cell in self._labels or is_class_word(cell) for cell in later)


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place].strip() if place < len(cells) else ""


def _is_prose(cell: str) -> bool:
    return bool(_PROSE.search(cell[:200]))
