"""Divides a batch into parts, so that one long row does not make every other row as costly.

Attention, exact match and trees all take memory in proportion to the square of the padded length,
so both limits are on that square, summed over a part's rows.
"""

import math
import os
from collections.abc import Sequence

import numpy as np

from keras_nli.errors import UserError

# The most that a part may cost: as much as one row of the greatest length that a recipe allows.
MAX_AREA = 4096**2
# The most that a part may spend on padding. Up to this, padding is cheaper than another part.
MAX_PADDING = 1024**2

MAX_SUBWORDS_VARIABLE = "KERAS_NLI_MAX_SUBWORDS"


def longest_pair() -> int:
    """The most subwords of a pair that a pretrained model reads, however many positions it has."""
    chosen = os.environ.get(MAX_SUBWORDS_VARIABLE) or str(math.isqrt(MAX_AREA))
    if not chosen.isdecimal() or int(chosen) < 8:
        raise UserError(f"{MAX_SUBWORDS_VARIABLE} must be a whole number from 8, not {chosen!r}.")
    return int(chosen)


def divide(
    rows: np.ndarray, lengths: np.ndarray, replicas: int = 1, min_rows: int = 1
) -> list[np.ndarray]:
    """The batch as it is if it is within the limits, or else its parts, longest first.

    Args:
        rows: The batch, as indices into `lengths`.
        lengths: Every row's length, in tokens or in a unit that is never fewer, such as bytes.
        replicas: How many devices share each part. The limits apply to each of them.
        min_rows: The fewest rows that a device may be given, whatever their length.
    """
    rest = rows[np.argsort(-lengths[rows].astype(np.int64), kind="stable")]
    parts = []
    while len(rest):
        count = replicas * max(_rows_that_fit(lengths[rest[::replicas]]), min_rows)
        if len(rest) - count < min_rows:
            count = len(rest)
        parts.append(rest[:count])
        rest = rest[count:]
    return parts if len(parts) > 1 else [rows]


def group_by_length(lengths: Sequence[int], size: int) -> list[np.ndarray]:
    """The indices of all rows, in parts of similar length that have at most `size` rows."""
    array = np.array(lengths, np.int64)
    batches = np.split(np.argsort(array, kind="stable"), range(size, len(array), size))
    return [part for batch in batches for part in divide(batch, array)]


def _rows_that_fit(longest_first: np.ndarray) -> int:
    areas = longest_first.astype(np.int64) ** 2
    padded = areas[0] * np.arange(1, len(areas) + 1)
    fits = (padded <= MAX_AREA) & (padded - np.cumsum(areas) <= MAX_PADDING)
    return int(np.count_nonzero(fits))
