"""Checks that an ONNX folder answers as `predict` does, and measures what int8 changes."""

import json

import numpy as np

from keras_nli.console import progress
from keras_nli.errors import UserError
from keras_nli.evaluation.test_sets import TestSet
from keras_nli.exporting.onnx.samples import awkward_pairs
from keras_nli.exporting.reference import TOLERANCE, on_cpu
from keras_nli.inference.engine import Engine
from keras_nli.inference.onnx_scorer import OnnxScorer
from keras_nli.onnx.sessions import open_session
from keras_nli.runs.onnx_folder import IDS, MASK, SEGMENTS, Int8Report, OnnxFolder
from keras_nli.text.subwords.tokenizer import compile_tokenizer

# Past this mean change in probability, the int8 graph is another model, not a rounded one.
_LARGEST_MEAN_DIFFERENCE = 0.1
_PAIRS_AT_ONCE = 1024


def check_float32(folder: OnnxFolder, engine: Engine) -> None:
    """Compare `predict` with the folder, as `load` runs it and as it runs without keras-nli."""
    pairs = list(map(engine.as_scored, awkward_pairs()))
    expected = on_cpu(engine).probabilities(pairs)
    loaded = Engine(OnnxScorer(folder)).probabilities(pairs)

    ordinary = [(pair.premise, pair.hypothesis) for pair in pairs[:2]]
    tokenizer = compile_tokenizer(json.loads(folder.tokenizer_file.read_bytes()))
    rows = tokenizer.encode_batch(ordinary)
    inputs = {
        IDS: [row.ids for row in rows],
        SEGMENTS: [row.type_ids for row in rows],
        MASK: [row.attention_mask for row in rows],
    }
    (alone,) = open_session(folder.graph_file).run(["probabilities"], inputs)

    gap = np.abs(np.vstack([loaded - expected, alone - expected[: len(alone)]])).max()
    if not gap <= TOLERANCE:
        raise UserError(f"The export differs from `predict` by {gap:.2g}, so it was not kept.")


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
