"""Prints what `verify` makes of the held-out rows, as JSON.

It uses the public API alone, so it also runs with another checkout on PYTHONPATH, as a baseline.

    python -m verifying.held_out CLAIMS_FOLDER CACHE_FOLDER
"""

import inspect
import json
import sys
from pathlib import Path
from typing import Any

import keras_nli
from verifying.cached_model import CachedScorer
from verifying.samples import ROWS_PER_LABEL, Row, sample


def outcomes(rows: list[Row], scorer: CachedScorer) -> dict[str, Any]:
    inputs: dict[str, Any] = {"document": [row["document"] for row in rows]}
    if "question" in inspect.signature(keras_nli.verify).parameters:
        inputs["question"] = [row.get("question") for row in rows]
    before, claims = scorer.subwords, [row["claim"] for row in rows]
    results = list(keras_nli.verify(keras_nli.Predictor(scorer), claims, **inputs))
    return {
        # An answer that claims nothing counts as faithful.
        "scores": [result.score if result.sentences else 1 for result in results],
        "threshold": results[0].threshold,
        "sentences": sum(len(result.sentences) for result in results),
        "subwords": scorer.subwords - before,
    }


if __name__ == "__main__":
    claims_folder, cached = Path(sys.argv[1]), CachedScorer(Path(sys.argv[2]))
    sets = {name: sample(claims_folder, name, "held-out") for name in ROWS_PER_LABEL}
    print(json.dumps({name: outcomes(rows, cached) for name, rows in sets.items()}))
