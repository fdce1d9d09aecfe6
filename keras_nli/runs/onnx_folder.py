"""Defines the layout of an ONNX folder, and its manifest, nli.json."""

import hashlib
from pathlib import Path

import xxhash
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from keras_nli import storage
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Reading
from keras_nli.runs.manifests import read_manifest
from keras_nli.version import VERSION

FORMAT = 2

# The graph's inputs, each int64 `[batch, length]`, under the names that Transformers gives them.
IDS, SEGMENTS, MASK = INPUTS = ("input_ids", "token_type_ids", "attention_mask")


class Int8Report(BaseModel):
    """How the int8 graph compares with `predict` in float32, on labelled pairs.

    Attributes:
        agreement: The share of pairs that get the same label.
        mean_difference: The mean, over pairs, of the largest change in a probability.
    """

    pairs: int
    agreement: float
    mean_difference: float
    float32_accuracy: float
    int8_accuracy: float


class StoredReading(Reading):
    """Format 1 also stored the keys that name files, with no real file in them."""

    model_config = ConfigDict(extra="ignore")


class OnnxManifest(BaseModel):
    """The contents of nli.json.

    Attributes:
        temperature: The calibration, which the graph applies to `probabilities` but not `logits`.
        multi_label: Whether each probability is its own logit's sigmoid, in place of a softmax.
        max_subwords: The most subwords that the graph can read of a pair, special tokens included.
        data: How the run read its files.
        numbered_labels: The class of each integer label in the run's training file.
        sizes: The bytes of the graph and of its weights, which reveal an interrupted copy.
        checksums: The XXH3 checksum of the graph, its weights and the tokenizer, by file name. A
            folder of format 1 has none.
        int8: What quantization changed, or None for a graph in float32.
    """

    format: int = FORMAT
    keras_nli: str = VERSION
    labels: list[str] = Field(min_length=2)
    temperature: PositiveFloat
    multi_label: bool = False
    max_subwords: PositiveInt
    data: StoredReading
    numbered_labels: dict[str, str] = {}
    sizes: dict[str, int] = {}
    checksums: dict[str, str] = {}
    int8: Int8Report | None = None


class OnnxFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest_file = self.path / "nli.json"
        self.graph_file = self.path / "model.onnx"
        self.weights_file = self.path / "model.onnx.data"
        self.tokenizer_file = self.path / "tokenizer.json"

    def exists(self) -> bool:
        return self.manifest_file.exists()

    def manifest(self) -> OnnxManifest:
        return read_manifest(self.manifest_file, OnnxManifest, "ONNX folder", FORMAT)

    def write_manifest(self, manifest: OnnxManifest) -> None:
        """Write nli.json, after the other files."""
        sizes = {file.name: file.stat().st_size for file in (self.graph_file, self.weights_file)}
        contents = {"sizes": sizes, "checksums": self.checksums()}
        storage.write_json(self.manifest_file, manifest.model_dump() | contents)

    def checksums(self) -> dict[str, str]:
        """XXH3 is for damage, not forgery. It is many times as fast as SHA-256."""
        # Git on Windows may change the line endings of a text file.
        tokenizer = self.tokenizer_file.read_bytes().replace(b"\r\n", b"\n")
        checksums = {self.tokenizer_file.name: xxhash.xxh3_64_hexdigest(tokenizer)}
        for path in (self.graph_file, self.weights_file):
            with path.open("rb") as file:
                checksums[path.name] = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
        return checksums

    def check_whole(self) -> None:
        """Refuse a folder that lacks a file, or holds one that is not as it was exported."""
        manifest = self.manifest()
        sizes = manifest.sizes
        for file in (self.graph_file, self.weights_file, self.tokenizer_file):
            if not file.is_file():
                raise UserError(f"{file} is missing.")
            size = file.stat().st_size
            if size != sizes.get(file.name, size):
                raise UserError(
                    f"{file} has {size:,} bytes, but was exported with {sizes[file.name]:,}. "
                    "Copy the folder again."
                )
        for name, checksum in self.checksums().items() if manifest.checksums else []:
            if checksum != manifest.checksums.get(name):
                raise UserError(
                    f"{self.path / name} is not the file that was exported: it is damaged or "
                    "edited, or comes from another model. Copy the folder again."
                )
