"""Measures what int8 changes."""

import numpy as np

from keras_nli.console import progress
from keras_nli.errors import UserError
from keras_nli.evaluation.test_sets import TestSet
from keras_nli.inference.engine import Engine
from keras_nli.inference.onnx_scorer import OnnxScorer
from keras_nli.runs.onnx_folder import Int8Report, OnnxFolder

# Past this mean change in probability, the int8 graph is another model, not a rounded one.
_LARGEST_MEAN_DIFFERENCE = 0.1
_PAIRS_AT_ONCE = 1024


def compare_int8(folder: OnnxFolder, engine: Engine, validation: TestSet) -> Int8Report:
    """Score the validation set with both, and refuse a folder whose answers are far off."""
    quantized, pairs = Engine(OnnxScorer(folder)), validation.pairs
    parts = []
    with progress("Comparing int8 with float32", len(pairs)) as advance:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            part = pairs[start : start + _PAIRS_AT_ONCE]
            parts.append([engine.probabilities(part), quantized.probabilities(part)])
            advance(len(part))
    before, after = (
        validation.in_classes(np.concatenate(each), engine.labels)
        for each in zip(*parts, strict=True)
    )
    difference = np.abs(after - before).max(axis=1).mean()
    if not difference <= _LARGEST_MEAN_DIFFERENCE:
        raise UserError(
            f"In int8, the probabilities of {engine.name} move by {difference:.2f} on average, "
            "so the export was not kept. Export it without --int8."
        )
    return Int8Report(
        pairs=len(pairs),
        agreement=np.mean(after.argmax(axis=1) == before.argmax(axis=1)),
        mean_difference=difference,
        float32_accuracy=np.mean(before.argmax(axis=1) == validation.gold),
        int8_accuracy=np.mean(after.argmax(axis=1) == validation.gold),
    )
