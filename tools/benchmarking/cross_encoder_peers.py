"""The two usual ways to run a Hugging Face cross-encoder on a CPU, for `benchmark_onnx.py`.

This imports nothing from keras-nli, so that it can run in an environment of its own.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Score = Callable[[list[list[str]]], np.ndarray]

BATCH_SIZE = 32


def transformers_float32(model: str, threads: int) -> Score:
    """Transformers on PyTorch."""
    import torch
    from transformers import AutoModelForSequenceClassification

    torch.set_num_threads(threads)
    network = AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float32).eval()

    @torch.inference_mode()
    def logits(batch: dict[str, np.ndarray]) -> np.ndarray:
        return network(**{name: torch.from_numpy(x) for name, x in batch.items()}).logits.numpy()

    return _bucketed(model, logits)


def transformers_int8(model: str, threads: int, file: str) -> Score:
    """PyTorch's ONNX export, after ONNX Runtime's dynamic quantization. `file` keeps it."""
    import onnxruntime

    if not Path(file).exists():
        _export_int8(model, Path(file))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)
    names = [x.name for x in session.get_inputs()]
    return _bucketed(model, lambda batch: session.run(None, {n: batch[n] for n in names})[0])


def _export_int8(model: str, file: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    network = AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float32).eval()
    tokenizer = AutoTokenizer.from_pretrained(model)
    sample = tokenizer(["A dog runs.", "A"], ["It moves.", "B"], padding=True, return_tensors="pt")
    names = [name for name in ("input_ids", "attention_mask", "token_type_ids") if name in sample]

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = network

        def forward(self, *inputs: Any) -> Any:
            return self.network(**dict(zip(names, inputs, strict=True))).logits

    in_float32 = file.with_suffix(".float32.onnx")
    torch.onnx.export(
        Logits().eval(),
        tuple(sample[name] for name in names),
        in_float32,
        input_names=names,
        dynamic_axes={name: {0: "batch", 1: "length"} for name in names},
        opset_version=18,
        dynamo=False,
    )
    quantize_dynamic(in_float32, file, weight_type=QuantType.QInt8)
    in_float32.unlink()


def _bucketed(model: str, logits: Callable[[dict[str, np.ndarray]], np.ndarray]) -> Score:
    """Sort the pairs by their number of subwords, so that batches have little padding."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)

    def score(pairs: list[list[str]]) -> np.ndarray:
        encoded = tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True)
        order = np.argsort([len(ids) for ids in encoded["input_ids"]])
        results = []
        for rows in np.split(order, range(BATCH_SIZE, len(order), BATCH_SIZE)):
            batch = {name: [column[i] for i in rows] for name, column in encoded.items()}
            results.append(logits(dict(tokenizer.pad(batch, return_tensors="np"))))
        return np.concatenate(results)[np.argsort(order)]

    return score
