"""Holds an ONNX graph with its weights beside it, and writes the two files that they become."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from keras_nli.version import VERSION

# Opset 20 is the first with Gelu. Version 9 of the file format came with it.
_OPSET, _IR_VERSION = 20, 9
# The domain of ONNX Runtime's own operators.
RUNTIME_DOMAIN = "com.microsoft"

# Smaller tensors go into the graph's own file, where ONNX Runtime's optimiser can read them.
_EXTERNAL_BYTES = 2**14
# ONNX Runtime maps the weights into memory, so embeddings that no pair needs are never read.
_ALIGNMENT = 2**16


@dataclass(frozen=True)
class OnnxGraph:
    """A graph whose weights are NumPy arrays, since a protocol buffer cannot exceed 2 GB.

    Attributes:
        nodes: In the order in which they can run.
        weights: The constant tensors by name. Those that no node reads are not written.
    """

    nodes: list[onnx.NodeProto]
    weights: dict[str, np.ndarray]
    inputs: list[onnx.ValueInfoProto]
    outputs: list[onnx.ValueInfoProto]

    def write(self, path: Path) -> None:
        """Write the graph, and beside it the weights, under its name followed by `.data`."""
        used = dict.fromkeys(name for node in self.nodes for name in node.input)
        tensors, weights_file = [], path.with_name(f"{path.name}.data")
        path.parent.mkdir(parents=True, exist_ok=True)
        with weights_file.open("wb") as file:
            for name in (name for name in used if name in self.weights):
                array = self.weights[name]
                if array.nbytes < _EXTERNAL_BYTES:
                    tensors.append(onnx.numpy_helper.from_array(array, name))
                    continue
                file.write(bytes(-file.tell() % _ALIGNMENT))
                tensors.append(_external(name, array, weights_file.name, file.tell()))
                file.write(np.ascontiguousarray(array).data)

        graph = onnx.helper.make_graph(self.nodes, "nli", self.inputs, self.outputs, tensors)
        opsets = [onnx.helper.make_opsetid("", _OPSET)]
        if any(node.domain == RUNTIME_DOMAIN for node in self.nodes):
            opsets.append(onnx.helper.make_opsetid(RUNTIME_DOMAIN, 1))
        model = onnx.helper.make_model(
            graph,
            opset_imports=opsets,
            ir_version=_IR_VERSION,
            producer_name="keras-nli",
            producer_version=VERSION,
        )
        path.write_bytes(model.SerializeToString())


def _external(name: str, array: np.ndarray, file_name: str, offset: int) -> onnx.TensorProto:
    tensor = onnx.TensorProto(
        name=name,
        dims=array.shape,
        data_type=onnx.helper.np_dtype_to_tensor_dtype(array.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
    )
    for key, value in {"location": file_name, "offset": offset, "length": array.nbytes}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor
