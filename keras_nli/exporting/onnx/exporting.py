"""Writes a cross-encoder or a classifier as an ONNX folder, which appears once it is checked."""

from pathlib import Path

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.errors import UserError
from keras_nli.evaluation.test_sets import TestSet
from keras_nli.exporting.onnx import checking
from keras_nli.exporting.onnx.samples import calibration_pairs
from keras_nli.inference.converting import write_folder
from keras_nli.inference.engine import Engine
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.onnx_scorer import batches
from keras_nli.inference.scorer import BATCH_SIZE
from keras_nli.onnx.quantization import quantize
from keras_nli.onnx.sessions import thread_count
from keras_nli.runs.onnx_folder import Int8Report, OnnxFolder
from keras_nli.text.features import SIDES, SUBWORDS
from keras_nli.text.subwords.tokenizer import SubwordTokenizer


def tokenizer_of(engine: Engine) -> SubwordTokenizer:
    """The engine's tokenizer, if its model is one that can be exported to ONNX."""
    found = engine.scorer
    instead = "Export a SavedModel instead, by leaving out --format."
    subwords = {f"{side}_{SUBWORDS}" for side in SIDES}
    if not isinstance(found, KerasScorer) or not set(found.model.input) <= subwords:
        raise UserError(
            f"This format is for one pretrained encoder that reads only text, and {engine.name} is "
            f"not that: its preprocessing or its photos need TensorFlow's operations. {instead}"
        )
    if not isinstance(found.assets.tokenizer, SubwordTokenizer):
        raise UserError(
            f"{engine.name} was trained by an earlier keras-nli, with a tokenizer that only "
            f"TensorFlow can run. {instead}"
        )
    return found.assets.tokenizer


def write_export(engine: Engine, target: Path, int8_validation: TestSet | None) -> None:
    """Write the folder in float32, or in int8 if there are pairs to calibrate and measure it on."""
    with storage.atomic(target) as scratch:
        graph = write_folder(engine, folder := OnnxFolder(scratch))
        manifest = folder.manifest()
        if int8_validation:
            pairs = list(map(engine.as_scored, calibration_pairs(int8_validation.pairs)))
            subwords, _ = tokenizer_of(engine)(pairs)
            samples = (inputs for _, inputs in batches(subwords, BATCH_SIZE, thread_count()))
            quantize(graph, samples, folder.graph_file).write(folder.graph_file)
            manifest.int8 = checking.compare_int8(folder, engine, int8_validation)
            folder.write_manifest(manifest)
    if int8_validation and manifest.int8:
        notice(_describe(manifest.int8, int8_validation.name))


def _describe(report: Int8Report, name: str) -> str:
    change = 100 * (report.int8_accuracy - report.float32_accuracy)
    return (
        f"On {report.pairs:,} pairs of {name}, int8 gives the same label as float32 for "
        f"{report.agreement:.1%}. Its accuracy is {report.int8_accuracy:.1%} against "
        f"{report.float32_accuracy:.1%} ({change:+.1f} points)."
    )
