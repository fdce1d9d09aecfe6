"""A pretrained cross-encoder, as its model card runs it: in PyTorch, through Transformers."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarking.workload import BATCH_SIZE, Rounds, Workload, timed


def predict(workload: Workload, name: str, bucketed: bool) -> Rounds:
    tokenizer, pairs = AutoTokenizer.from_pretrained(name), workload.sample()
    model = AutoModelForSequenceClassification.from_pretrained(name).eval()

    @torch.inference_mode()
    def one_round() -> dict[str, float]:
        ids = tokenizer([p.premise for p in pairs], [p.hypothesis for p in pairs])["input_ids"]
        if bucketed:
            ids.sort(key=len)
        for start in range(0, len(ids), BATCH_SIZE):
            batch = tokenizer.pad(
                {"input_ids": ids[start : start + BATCH_SIZE]}, return_tensors="pt"
            )
            model(**batch).logits.softmax(-1).tolist()
        return {"pairs": len(pairs)}

    return timed(one_round)
