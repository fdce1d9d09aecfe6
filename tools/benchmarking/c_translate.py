"""A RoBERTa cross-encoder in CTranslate2, which runs the encoder and leaves the head to PyTorch."""

import ctranslate2
import numpy as np
import torch

from benchmarking.torch_cross_encoder import load
from benchmarking.workload import BATCH_SIZE, Rounds, Workload, timed
from keras_nli.onnx.sessions import thread_count


def predict(workload: Workload, model: str, precision: str) -> Rounds:
    folder = workload.exports / f"{model.partition('/')[2]}-ctranslate2"
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(model).convert(str(folder))
    encoder = ctranslate2.Encoder(str(folder), compute_type=precision, intra_threads=thread_count())
    (tokenizer, network), pairs = load(model), workload.buckets(model)
    head = network.classifier
    torch.set_num_threads(1)  # Or its idle threads would take the cores from the encoder's.

    @torch.inference_mode()
    def one_round() -> dict[str, float]:
        ids = tokenizer([x.premise for x in pairs], [x.hypothesis for x in pairs])["input_ids"]
        ids.sort(key=len)
        for start in range(0, len(ids), BATCH_SIZE):
            states = encoder.forward_batch(ids[start : start + BATCH_SIZE]).last_hidden_state
            head(torch.from_numpy(np.array(states))).softmax(-1).tolist()
        return {"pairs": len(pairs)}

    return timed(one_round)
