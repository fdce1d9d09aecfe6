"""Rewrites a graph's products with weights in int8, so that no answer depends on its batch.

ONNX Runtime's usual dynamic quantization takes one scale from the whole batch, so a pair's
probabilities change with the pairs beside it, which in a server are other people's. Here a scale is
either fixed or a token's own:

- Most inputs get a fixed scale, from their range on sample pairs. A transformer has a few channels
  that are far larger than the rest, so part of each channel's size is first moved into the weights
  (SmoothQuant; Xiao et al. 2023).
- The input of a product that narrows is a feed-forward layer's activations. They are sparse, and a
  sample says little about their range, so each token gets its own scale.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from keras_nli.onnx.onnx_graph import RUNTIME_DOMAIN, OnnxGraph
from keras_nli.onnx.sessions import Graph
from keras_nli.text.features import SUBWORDS

Range = tuple[np.ndarray, np.ndarray]

# Without VNNI, x86 processors add two products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64
# The share of a channel's size that is moved into the weights: SmoothQuant's alpha.
_SMOOTHING = 0.75
# The head's layers see one row for each pair, so there is no time to gain in them.
_HEAD = ("hidden.", "classes.", "centroids.", "fit.")
_TINY = np.float32(1e-12)


def quantize(
    graph: OnnxGraph, samples: Iterable[dict[str, np.ndarray]], scratch: Path
) -> OnnxGraph:
    """The graph in int8. `samples` are batches of its inputs, and `scratch` is overwritten."""
    kernels_by_input = defaultdict(list)
    for node in graph.nodes:
        if _is_product(node, graph) and not _narrows(kernel := graph.weights[node.input[1]]):
            kernels_by_input[node.input[0]].append(kernel)
    ranges = _measure_ranges(graph, list(kernels_by_input), samples, scratch)

    writer, biases = _Writer(graph), _bias_additions(graph)
    fixed: dict[str, tuple[list[str], np.ndarray]] = {}
    absorbed = set()
    for node in graph.nodes:
        if _is_product(node, graph):
            x, kernel = node.input[0], graph.weights[node.input[1]]
            if _narrows(kernel):
                writer.product_by_token(x, kernel, node.output[0])
                continue
            if x not in fixed:
                fixed[x] = writer.quantize_fixed(x, ranges[x], kernels_by_input[x])
            addition = biases.get(node.output[0])
            output = (addition or node).output[0]
            absorbed.add(output)
            quantized, sizes = fixed[x]
            bias = addition.input[1] if addition else ""
            writer.product(quantized, kernel * sizes[:, None], bias, output)
        elif node.op_type == "Gather" and node.input[0].startswith(f"{SUBWORDS}."):
            writer.look_up(graph.weights[node.input[0]], node.input[1], node.output[0])
        elif node.output[0] not in absorbed:
            writer.nodes.append(node)
    return replace(graph, nodes=writer.nodes, weights=writer.weights)


def _is_product(node: onnx.NodeProto, graph: OnnxGraph) -> bool:
    if node.op_type != "MatMul" or node.input[1].startswith(_HEAD):
        return False
    return node.input[1] in graph.weights and graph.weights[node.input[1]].ndim == 2


def _narrows(kernel: np.ndarray) -> bool:
    return kernel.shape[0] > kernel.shape[1]


def _bias_additions(graph: OnnxGraph) -> dict[str, onnx.NodeProto]:
    """For each tensor whose only use is to have a vector of weights added, that addition."""
    readers = defaultdict(list)
    for node in graph.nodes:
        for name in node.input:
            readers[name].append(node)
    vectors = {name for name, weight in graph.weights.items() if weight.ndim == 1}
    return {
        name: node
        for name, (node, *others) in readers.items()
        if not others and node.op_type == "Add" and node.input[1] in vectors
    }


def _measure_ranges(
    graph: OnnxGraph,
    names: list[str],
    samples: Iterable[dict[str, np.ndarray]],
    scratch: Path,
) -> dict[str, Range]:
    """The lowest and the highest value of each channel of those tensors, with 0 between them."""
    outputs = [onnx.helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None) for x in names]
    replace(graph, outputs=outputs).write(scratch)
    measured = Graph(scratch)
    ranges: dict[str, Range] = dict.fromkeys(names, (np.zeros(1, np.float32),) * 2)
    for inputs in samples:
        for name, values in measured(inputs).items():
            rows, (low, high) = values.reshape(-1, values.shape[-1]), ranges[name]
            ranges[name] = np.minimum(low, rows.min(axis=0)), np.maximum(high, rows.max(axis=0))
    return ranges


def _round(matrix: np.ndarray, axis: int, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix in int8, and the scale of each column (axis 0) or row (axis 1)."""
    scales = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), _TINY) / np.float32(largest)
    return np.rint(matrix / scales).astype(np.int8), scales


class _Writer:
    """Collects the nodes and the weights of the quantized graph."""

    def __init__(self, graph: OnnxGraph) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights = dict(graph.weights)
        self._tables: dict[int, tuple[str, str]] = {}

    def quantize_fixed(
        self, x: str, extremes: Range, kernels: list[np.ndarray]
    ) -> tuple[list[str], np.ndarray]:
        """Quantize `x / sizes`, for products with each of `kernels` times those sizes.

        Returns the names of the integers, their scale and their zero point, and then the sizes.
        """
        low, high = extremes
        largest = np.maximum(-low, high)
        # A channel that stayed small in the samples keeps room to be larger in other text.
        largest = np.maximum(largest, max(np.median(largest), _TINY))
        in_weights = np.max([np.abs(kernel).max(axis=1) for kernel in kernels], axis=0)
        in_weights = np.maximum(in_weights, max(np.median(in_weights) / 100, _TINY))
        sizes = (largest**_SMOOTHING / in_weights ** (1 - _SMOOTHING)).astype(np.float32)

        lowest, highest = (low / sizes).min(), (high / sizes).max()
        step = max((highest - lowest) / 255, _TINY)
        scale = self._constant(np.float32(step))
        zero = self._constant(np.uint8(round(-lowest / step)))
        smoothed = self._node("Mul", x, self._constant(1 / sizes))
        return [self._node("QuantizeLinear", smoothed, scale, zero), scale, zero], sizes

    def product(self, quantized: list[str], kernel: np.ndarray, bias: str, output: str = "") -> str:
        """The float32 product of integers that have a scale and a zero point with `kernel`."""
        x, scale, zero = quantized
        integers, scales = _round(kernel, 0, _LARGEST_WEIGHT)
        inputs = [x, self._constant(integers), scale, self._constant(scales[0]), zero, "", bias]
        return self._node("MatMulIntegerToFloat", *inputs, output=output, domain=RUNTIME_DOMAIN)

    def product_by_token(self, x: str, kernel: np.ndarray, output: str) -> None:
        """The product of `[tokens, width]` and `kernel`, with a scale for each token."""
        zero, last_axis = self._constant(np.uint8(128)), self._constant(np.array([-1]))
        # Two reductions are faster than one over a copy without signs.
        high, low = (self._node(name, x, last_axis) for name in ("ReduceMax", "ReduceMin"))
        largest = self._node("Max", high, self._node("Neg", low), self._constant(_TINY))
        column = self._node("Mul", largest, self._constant(np.float32(1 / 127)))
        scales = self._node("Squeeze", column, last_axis)
        zeros = self._node("Expand", zero, self._node("Shape", scales))
        integers = self._node("QuantizeLinear", x, scales, zeros, axis=0)
        unscaled = self.product([integers, self._constant(np.float32(1)), zero], kernel, "")
        self._node("Mul", unscaled, column, output=output)

    def look_up(self, table: np.ndarray, ids: str, output: str) -> None:
        """Rows of an embedding table, which is stored once, with a scale for each row."""
        if id(table) not in self._tables:
            integers, scales = _round(table, 1, 127)
            self._tables[id(table)] = self._constant(integers), self._constant(scales)
        rows, factors = (self._node("Gather", name, ids) for name in self._tables[id(table)])
        floats = self._node("Cast", rows, to=onnx.TensorProto.FLOAT)
        self._node("Mul", floats, factors, output=output)

    def _constant(self, value: Any) -> str:
        name = f"int8.constant.{len(self.weights)}"
        self.weights[name] = np.asarray(value)
        return name

    def _node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        name = f"int8.{operator}.{len(self.nodes)}"
        node = onnx.helper.make_node(operator, inputs, [output or name], name, **attributes)
        self.nodes.append(node)
        return node.output[0]
