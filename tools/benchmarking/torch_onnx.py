"""The usual int8 form of a cross-encoder: PyTorch's ONNX export, with dynamic quantization."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from benchmarking.torch_cross_encoder import batches, load
from benchmarking.workload import Rounds, Workload, timed
from keras_nli.onnx.sessions import thread_count

# isort: split
# These come after keras_nli.onnx, which turns ONNX Runtime's telemetry off.
import onnxruntime
from onnxruntime.quantization import QuantType, quantize_dynamic

INPUTS = ["input_ids", "attention_mask"]


def predict(workload: Workload, model: str) -> Rounds:
    file = workload.exports / f"{model.partition('/')[2]}-pytorch-int8.onnx"
    if not file.exists():
        _export(model, file, workload.folder / "float32.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    session = onnxruntime.InferenceSession(file, options)
    tokenizer, pairs = AutoTokenizer.from_pretrained(model), workload.buckets(model)

    def one_round() -> dict[str, float]:
        for batch in batches(tokenizer, pairs, bucketed=True):
            (logits,) = session.run(None, {name: batch[name].numpy() for name in INPUTS})
            torch.from_numpy(logits).softmax(-1).tolist()
        return {"pairs": len(pairs)}

    return timed(one_round)


class Logits(torch.nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        return self.network(input_ids=input_ids, attention_mask=attention_mask).logits


def _export(model: str, file: Path, scratch: Path) -> None:
    tokenizer, network = load(model)
    sample = tokenizer(["A dog runs.", "A"], ["It moves.", "B"], padding=True, return_tensors="pt")
    torch.onnx.export(
        Logits(network).eval(),
        tuple(sample[name] for name in INPUTS),
        scratch,
        input_names=INPUTS,
        dynamic_axes={name: {0: "batch", 1: "length"} for name in INPUTS},
        opset_version=18,
        dynamo=False,
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    quantize_dynamic(scratch, file, weight_type=QuantType.QInt8)
