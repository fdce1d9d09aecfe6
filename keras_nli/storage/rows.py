"""Keeps the results of slow work row by row, so that no row is computed twice."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from keras_nli.console import notice, progress
from keras_nli.storage.files import locked
from keras_nli.storage.writing import atomic


def remembered_rows(
    folder: Path,
    keys: Sequence[str],
    compute: Callable[[list[int]], np.ndarray],
    *,
    title: str,
    at_once: int,
    length: Callable[[int], int],
) -> np.ndarray:
    """The result for each key, from the folder if it is there, and else computed and added to it.

    Args:
        folder: In the cache, and named after whatever computes the results.
        keys: An ASCII hash of each row.
        compute: Gives the results of the rows at those positions.
        title: That of the progress bar.
        at_once: How many rows to compute and save at a time.
        length: Gives the length of the row at a position. Similar lengths are computed together.
    """
    with locked(folder):
        known = _read(folder, set(keys))
        missing = {key: row for row, key in enumerate(keys) if key not in known}.values()
        waiting = sorted(missing, key=length)
        with progress(title, len(keys), len(keys) - len(waiting)) as advance:
            for start in range(0, len(waiting), at_once):
                rows = waiting[start : start + at_once]
                results, new_keys = compute(rows).astype(np.float32), [keys[row] for row in rows]
                with atomic(folder / f"{new_keys[0]}.npz") as scratch:
                    np.savez(scratch, pairs=np.array(new_keys, "S"), scores=results)
                known.update(zip(new_keys, results, strict=True))
                advance(len(rows))
    return np.stack([known[key] for key in keys])


def _read(folder: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    known: dict[str, np.ndarray] = {}
    for path in folder.glob("*.npz"):
        try:
            with path.open("rb") as file, np.load(file) as saved:
                if not wanted.isdisjoint(keys := saved["pairs"].astype(str).tolist()):
                    known.update(zip(keys, saved["scores"], strict=True))
        except (ValueError, EOFError, KeyError, zipfile.BadZipFile):
            notice(f"{path} is damaged. Computing its rows again.")
            path.unlink()
    return known
