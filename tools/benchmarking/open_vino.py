"""A cross-encoder in OpenVINO: in float32, or in int8 after NNCF's post-training quantization."""

import os
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from benchmarking.torch_cross_encoder import batches, load
from benchmarking.torch_onnx import INPUTS, Logits
from benchmarking.workload import Rounds, Workload, timed

# Both libraries otherwise report their use, as soon as they are imported.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1")
import nncf
import openvino


def predict(workload: Workload, model: str, precision: str) -> Rounds:
    """Batches run side by side, as in its own benchmark's "throughput" mode."""
    tokenizer, pairs = AutoTokenizer.from_pretrained(model), workload.buckets(model)
    file = workload.exports / f"{model.partition('/')[2]}-openvino-{precision}.xml"
    if not file.exists():
        _convert(workload, model, precision, file)
    # On a processor that has bfloat16, it would use that in place of float32.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "THROUGHPUT"}
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(file, "CPU", settings))
    queue.set_callback(lambda request, _: request.get_output_tensor().data.tolist())

    def one_round() -> dict[str, float]:
        for batch in reversed(list(batches(tokenizer, pairs, bucketed=True))):
            queue.start_async(_arrays(batch))
        queue.wait_all()
        return {"pairs": len(pairs)}

    return timed(one_round)


def _convert(workload: Workload, model: str, precision: str, file: Path) -> None:
    tokenizer, network = load(model)
    samples = list(batches(tokenizer, workload.calibration(), bucketed=True))
    example = {name: samples[0][name] for name in INPUTS}
    graph = openvino.convert_model(Logits(network).eval(), example_input=example)
    if precision == "int8":
        data = nncf.Dataset(samples, _arrays)
        graph = nncf.quantize(graph, data, model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(graph, file, compress_to_fp16=False)


def _arrays(batch: Any) -> dict[str, Any]:
    return {name: batch[name].numpy() for name in INPUTS}
