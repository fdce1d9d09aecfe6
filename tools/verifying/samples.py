"""Splits the labelled sets of claims by document, and draws a seeded sample of each part."""

import gzip
import hashlib
import json
from pathlib import Path
from typing import Any

Row = dict[str, Any]

SEED = 0
# The most rows of each label, in the development part and in the held-out one. The RAGTruth sets
# have five to ten sentences a row.
ROWS_PER_LABEL = {
    "ragtruth_qa": (130, 130),
    "ragtruth_summary": (45, 30),
    "ragtruth_data2txt": (35, 15),
    "lfqa_dev": (100, 75),
    "summedits_dev": (75, 50),
    "attributionbench_dev": (100, 75),
    "begin_dev": (100, 75),
    "aggrefact_dev": (75, 50),
    "qags_cnndm": (60, 40),
    "wice_dev": (60, 45),
}


def sample(folder: Path, name: str, part: str) -> list[Row]:
    """Rows of one set. `part` is "development" or "held-out", and no document is in both."""
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if _part(row["document"]) == part]
    rows.sort(key=lambda row: _digest(row["document"] + row["claim"]))
    by_label = ([row for row in rows if row["label"] == label] for label in (0, 1))
    most = ROWS_PER_LABEL[name][part == "held-out"]
    return [row for same in by_label for row in same[:most]]


def _part(document: str) -> str:
    return "held-out" if _digest(document)[0] % 2 else "development"


def _digest(text: str) -> bytes:
    return hashlib.sha256(f"{SEED}{text}".encode()).digest()
