"""Defines `export`, which writes a model in one of three formats.

Each format's code is imported only when it is chosen, since not all of them need TensorFlow.
"""

import reprlib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from keras_nli.backend.root_logger import root_logger_left_alone
from keras_nli.errors import UserError, import_extra
from keras_nli.evaluation.test_sets import Source
from keras_nli.exporting import FORMATS
from keras_nli.inference.loading import as_predictor
from keras_nli.inference.predictor import Predictor
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.runs.sharing import copy_run
from keras_nli.storage import hub


def export(
    run: str | Path | Predictor,
    directory: str | Path,
    *,
    version: int | None = None,
    format: str = "saved_model",
    int8: bool = False,
    validation: Source | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    encoding: str | None = None,
) -> Path:
    """Write a model for use elsewhere, and return the new folder's path.

    A SavedModel or an ONNX folder appears only once it has been reloaded and found to agree with
    `predict`.

    Args:
        run: A run folder, an `hf://` name, or what `load` returned.
        directory: For a SavedModel, the base path under which TensorFlow Serving finds versions.
            For the other formats, the folder to write, which `load` then accepts.
        version: A SavedModel's version. By default, one more than the highest there.
        format: "saved_model" is for TensorFlow Serving. "onnx" is for a text cross-encoder, and
            runs without TensorFlow. "run" copies a run without its checkpoints, logs and paths.
        int8: Quantize an ONNX graph, and report the agreement and the accuracy lost.
        validation: The labelled pairs for that, in any form that `evaluate` takes for one set. By
            default, the run's validation pairs.
        columns: The column of `validation` for each field that is not found by its usual name.
        labels: The class names, in the order of its integer labels.
        label_map: The class of each of its labels that needs one.
        encoding: Its encoding. By default it is detected.
    """
    reading = {"columns": columns, "labels": labels, "label_map": label_map, "encoding": encoding}
    if format not in FORMATS:
        raise UserError(f"format must be one of {', '.join(FORMATS)}, not {format!r}.")
    if version is not None and format != "saved_model":
        raise UserError("Only a SavedModel has a version. The other formats write DIR itself.")
    if int8 and format != "onnx":
        raise UserError("--int8 needs --format onnx.")
    if validation is not None and not int8:
        raise UserError("--validation is read only with --int8.")
    if validation is None and any(reading.values()):
        raise UserError("The options for reading a file are for the one given with --validation.")
    name = run.name if isinstance(run, Predictor) else run
    if not isinstance(name, str | PathLike):
        raise UserError(f"A run is a folder or an hf:// name, not {reprlib.repr(run)}.")
    if OnnxFolder(name).exists():
        raise UserError(f"{name} is an ONNX export. Export the model that it was made from.")

    if format == "run":
        return _copy(name, directory)
    if format == "onnx":
        return _export_onnx(run, Path(directory), int8, validation, reading)
    from keras_nli.exporting.saved_model import exporting

    return exporting.export(run, directory, version=version)


def _copy(run: str | Path, directory: str | Path) -> Path:
    if not RunFolder(run).exists() and hub.is_encoder(run):
        raise UserError(f"{run} is a pretrained model, not a run. It can be shared as it is.")
    return copy_run(run, directory)


def _export_onnx(
    run: str | Path | Predictor,
    directory: Path,
    int8: bool,
    validation: Source | None,
    reading: dict[str, Any],
) -> Path:
    if directory.exists() and (directory.is_file() or any(directory.iterdir())):
        raise UserError(f"{directory} exists and is not an empty folder. Choose another.")
    with root_logger_left_alone():
        for module in ("onnx", "onnxruntime", "tf2onnx"):
            import_extra(module, "onnx")
        from keras_nli.exporting.onnx import exporting, samples

        predictor = as_predictor(run)
        exporting.cross_encoder_of(predictor)
        pairs = samples.read_validation(predictor, validation, **reading) if int8 else None
        exporting.write_folder(predictor, directory, pairs)
    return directory
