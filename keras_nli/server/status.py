"""Describes the model as TensorFlow Serving does: its status, and its signature as metadata."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from keras_nli.server.protocol import SIGNATURE

# A process serves one model, so it has one version, numbered as a first export is.
VERSION = "1"


class VersionStatus(BaseModel):
    version: str = VERSION
    state: Literal["AVAILABLE"] = "AVAILABLE"
    status: dict[str, str] = {"error_code": "OK", "error_message": ""}


class ModelStatus(BaseModel):
    model_version_status: list[VersionStatus] = [VersionStatus()]


class TensorShape(BaseModel):
    dim: list[dict[Literal["size", "name"], str]]
    unknown_rank: bool = False


class TensorInfo(BaseModel):
    dtype: str
    tensor_shape: TensorShape
    name: str


class Signature(BaseModel):
    """The SavedModel's `SignatureDef`, apart from the names of its graph's tensors."""

    inputs: dict[str, TensorInfo]
    outputs: dict[str, TensorInfo]
    method_name: str = "tensorflow/serving/predict"
    defaults: dict[str, str] = {}


class ModelMetadata(BaseModel):
    model_spec: dict[Literal["name", "signature_name", "version"], str]
    metadata: dict[Literal["signature_def"], dict[Literal["signature_def"], dict[str, Signature]]]


def describe_model(name: str, inputs: Sequence[str], classes: int) -> ModelMetadata:
    signature = Signature(
        inputs={each: _tensor(f"{SIGNATURE}_{each}", "DT_STRING", -1) for each in inputs},
        outputs={
            "label": _tensor("label", "DT_STRING", -1),
            "probabilities": _tensor("probabilities", "DT_FLOAT", -1, classes),
            "classes": _tensor("classes", "DT_STRING", -1, classes),
        },
    )
    return ModelMetadata(
        model_spec={"name": name, "signature_name": "", "version": VERSION},
        metadata={"signature_def": {"signature_def": {SIGNATURE: signature}}},
    )


def _tensor(name: str, dtype: str, *sizes: int) -> TensorInfo:
    shape = TensorShape(dim=[{"size": str(size), "name": ""} for size in sizes])
    return TensorInfo(dtype=dtype, tensor_shape=shape, name=f"{name}:0")
