"""Decides what a model's name stands for: a run, an ONNX folder or a pretrained checkpoint."""

import reprlib
from dataclasses import dataclass
from os import PathLike, fspath

from keras_nli.errors import UserError
from keras_nli.runs.folder import RunFolder
from keras_nli.runs.onnx_folder import OnnxFolder
from keras_nli.storage import hub


@dataclass(frozen=True)
class Checkpoint:
    """A model in Transformers' layout. `storage.hub` describes the forms of its `source`."""

    source: str


StoredModel = RunFolder | OnnxFolder | Checkpoint


def resolve_model(name: object) -> StoredModel:
    """What the name stands for. No file is read, and nothing is downloaded."""
    if not isinstance(name, str | PathLike):
        raise UserError(f"A run is a folder or an hf:// name, not {reprlib.repr(name)}.")
    source = fspath(name)
    if (run := RunFolder(source)).exists():
        return run
    if (exported := OnnxFolder(source)).exists():
        return exported
    if hub.is_encoder(source):
        return Checkpoint(source)
    raise UserError(
        f"{source} is not a run folder: it has no run.json. Nor is it an ONNX folder, with "
        f"nli.json, or a pretrained model, with {hub.CONFIG} or named as hf://OWNER/NAME."
    )
