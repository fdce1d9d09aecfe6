"""Writes a text cross-encoder as an ONNX folder, which appears only once it has been checked."""

import json
from pathlib import Path

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.evaluation.test_sets import TestSet
from keras_nli.exporting.onnx import checking
from keras_nli.exporting.onnx.samples import calibration_pairs
from keras_nli.inference.engine import Engine
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.onnx_scorer import batches
from keras_nli.inference.scorer import BATCH_SIZE
from keras_nli.onnx.conversion import convert
from keras_nli.onnx.quantization import quantize
from keras_nli.onnx.sessions import thread_count
from keras_nli.runs.onnx_folder import Int8Report, OnnxFolder, OnnxManifest, StoredReading
from keras_nli.text.features import SIDES, SUBWORDS
from keras_nli.text.subwords.tokenizer import SubwordTokenizer, read_description


def cross_encoder_of(engine: Engine) -> tuple[KerasScorer, SubwordTokenizer]:
    """The engine's model and tokenizer, if it is one that can be exported to ONNX."""
    found = engine.scorer
    instead = "Export a SavedModel instead, by leaving out --format onnx."
    subwords = {f"{side}_{SUBWORDS}" for side in SIDES}
    if not isinstance(found, KerasScorer) or set(found.model.input) != subwords:
        raise UserError(
            f"ONNX export is for one cross-encoder that reads only text, and {engine.name} is "
            f"not that: its preprocessing or its photos need TensorFlow's operations. {instead}"
        )
    if not isinstance(found.assets.tokenizer, SubwordTokenizer):
        raise UserError(
            f"{engine.name} was trained by an earlier keras-nli, with a tokenizer that only "
            f"TensorFlow can run. {instead}"
        )
    return found, found.assets.tokenizer


def write_folder(engine: Engine, target: Path, int8_validation: TestSet | None) -> None:
    """Write the folder in float32, or in int8 if there are pairs to calibrate and measure it on."""
    (source, tokenizer), provenance = cross_encoder_of(engine), engine.provenance
    manifest = OnnxManifest(
        labels=engine.labels,
        temperature=engine.temperature,
        max_subwords=source.assets.positions or tokenizer.max_length,
        data=StoredReading(premise=engine.uses_premise, **provenance.settings.reading),
        numbered_labels=dict(provenance.numbered_labels()),
    )
    graph = convert(source.model, engine.temperature)
    with storage.atomic(target) as scratch:
        folder = OnnxFolder(scratch)
        graph.write(folder)
        _write_tokenizer(tokenizer, folder)
        folder.write_manifest(manifest)
        checking.check_float32(folder, engine)
        if int8_validation:
            pairs = list(map(engine.as_scored, calibration_pairs(int8_validation.pairs)))
            subwords, _ = tokenizer(pairs)
            samples = (inputs for _, inputs in batches(subwords, BATCH_SIZE, thread_count()))
            quantize(graph, samples, folder).write(folder)
            folder.write_manifest(manifest)
            manifest.int8 = checking.compare_int8(folder, engine, int8_validation)
            folder.write_manifest(manifest)
    if int8_validation and manifest.int8:
        notice(_describe(manifest.int8, int8_validation.name))


def _write_tokenizer(tokenizer: SubwordTokenizer, folder: OnnxFolder) -> None:
    """Write the encoder's tokenizer, set to truncate as `predict` does and to pad a batch."""
    description = read_description(tokenizer.json)
    description["truncation"] = {
        "max_length": tokenizer.max_length,
        "strategy": "LongestFirst",
        "direction": "Right",
        "stride": 0,
    }
    # The graph ignores the ids that are masked, so any will do for padding.
    description["padding"] = {
        "strategy": "BatchLongest",
        "direction": "Right",
        "pad_to_multiple_of": None,
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    }
    storage.write_text(folder.tokenizer_file, json.dumps(description, ensure_ascii=False))


def _describe(report: Int8Report, name: str) -> str:
    change = 100 * (report.int8_accuracy - report.float32_accuracy)
    return (
        f"On {report.pairs:,} pairs of {name}, int8 gives the same label as float32 for "
        f"{report.agreement:.1%}. Its accuracy is {report.int8_accuracy:.1%} against "
        f"{report.float32_accuracy:.1%} ({change:+.1f} points)."
    )
