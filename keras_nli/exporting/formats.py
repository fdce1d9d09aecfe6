"""Defines `export`, which writes a model in one of four formats.

Each format's code is imported only when it is chosen, since not all of them need TensorFlow.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.evaluation.test_sets import Labelled
from keras_nli.exporting import FORMATS
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.inference.predictor import Predictor
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.runs.resolving import Checkpoint, resolve_model
from keras_nli.runs.sharing import copy_run


def export(
    run: str | Path | Predictor,
    directory: str | Path,
    *,
    version: int | None = None,
    format: str = "saved_model",
    int8: bool = False,
    validation: Labelled | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Path:
    """Write a model for use elsewhere, and return the new folder's path.

    A converted model appears only once it has been reloaded and found to agree with `predict`.

    Args:
        run: A run folder, an `hf://` name, or what `load` returned.
        directory: For a SavedModel, the base path under which TensorFlow Serving finds versions.
            For the other formats, the folder to write, which `load` then accepts.
        version: A SavedModel's version. By default, one more than the highest there.
        format: "saved_model" is for TensorFlow Serving. "onnx" is for a text cross-encoder or a
            classifier, and runs without TensorFlow. "transformers" is for a text cross-encoder.
            "run" copies a run without its checkpoints, logs and paths.
        int8: Quantize an ONNX graph, and report the agreement and the accuracy lost.
        validation: The labelled pairs for that, in any form that `evaluate` takes for one set. By
            default, the run's validation pairs.
        columns: The column of `validation` for each field that is not found by its usual name.
        labels: The class names, in the order of its integer labels.
        label_map: The class of each of its labels that needs one.
        encoding: Its encoding. By default it is detected.
    """
    reading = Source(None, columns, labels, label_map, encoding)
    if format not in FORMATS:
        raise UserError(f"format must be one of {', '.join(FORMATS)}, not {format!r}.")
    if version is not None and format != "saved_model":
        raise UserError("Only a SavedModel has a version. The other formats write DIR itself.")
    if version is not None and (not _is_whole_number(version) or version < 0):
        raise UserError(f"version must be a whole number from 0, not {version!r}.")
    if int8 and format != "onnx":
        raise UserError("--int8 needs --format onnx.")
    if validation is not None and not int8:
        raise UserError("--validation is read only with --int8.")
    if validation is None and any([columns, labels, label_map, encoding]):
        raise UserError("The options for reading a file are for the one given with --validation.")

    stored, target = _stored(run), Path(directory)
    _check_target(stored, target, format)
    if format == "run":
        return _copy(stored, target)
    with root_logger_left_alone():
        engine = _in_keras(run)
        if format == "saved_model":
            from keras_nli.exporting.saved_model.exporting import write_version

            return write_version(engine, target, version)
        from keras_nli.exporting.onnx import exporting, samples

        exporting.tokenizer_of(engine)
        if format == "onnx":
            pairs = samples.read_validation(engine, validation, reading) if int8 else None
            exporting.write_export(engine, target, pairs)
        else:
            from keras_nli.exporting.transformers.exporting import write_checkpoint

            write_checkpoint(engine, target)
        return target


def _is_whole_number(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _stored(run: str | Path | Predictor) -> RunFolder | Checkpoint:
    stored = engine_of(run).provenance.stored if isinstance(run, Predictor) else resolve_model(run)
    if isinstance(stored, OnnxFolder):
        raise UserError(f"{stored.path} is an ONNX export. Export the model that it was made from.")
    if stored is None:
        raise UserError("Only a model that `load` opens can be exported.")
    return stored


def _check_target(stored: RunFolder | Checkpoint, target: Path, format: str) -> None:
    """An export only ever makes a new folder or fills an empty one, so it replaces no input."""
    if target.exists() and not target.is_dir():
        raise UserError(f"{target} exists and is not a folder. Choose another.")
    if format != "saved_model" and target.exists() and any(target.iterdir()):
        raise UserError(f"{target} exists and is not an empty folder. Choose another.")
    if isinstance(stored, RunFolder):
        parts = stored.backbone, stored.encoder, stored.checkpoints, stored.member("").path
        for part in parts:
            if target.resolve().is_relative_to(part.resolve()):
                raise UserError(f"{part} is a part of the run. Choose a folder outside it.")


def _in_keras(run: str | Path | Predictor) -> Engine:
    """The model in Keras. A predictor in ONNX Runtime has to be opened again from its files."""
    engine = engine_of(run, "keras")
    if engine.scorer.runtime == "keras":
        return engine
    from keras_nli.inference.reference import awkward_pairs

    reopened = engine_of(engine.name, "keras")
    before, after = (each.probabilities(awkward_pairs()[:2]) for each in (engine, reopened))
    if engine.labels != reopened.labels or abs(before - after).max() > 1e-3:
        raise UserError(f"{engine.name} has changed since it was loaded. Load it again.")
    return reopened


def _copy(stored: RunFolder | Checkpoint, target: Path) -> Path:
    if isinstance(stored, Checkpoint):
        raise UserError(
            f"{stored.source} is a pretrained model, not a run. It can be shared as it is."
        )
    return copy_run(stored.path, target)
