"""A pretrained cross-encoder, as its model card runs it: in PyTorch, through Transformers."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarking.workload import BATCH_SIZE, Rounds, Workload, timed
from keras_nli.data.pair import Pair


def predict_sample(workload: Workload, name: str, bucketed: bool) -> Rounds:
    return _predict(name, workload.sample(), bucketed)


def predict_buckets(workload: Workload, name: str) -> Rounds:
    return _predict(name, workload.buckets(name), bucketed=True)


def fine_tune(workload: Workload, name: str, frozen: float | None) -> Rounds:
    """The step that Transformers' `Trainer` makes by default: clipping, and then fused AdamW."""
    tokenizer, model = load(name)
    pairs = workload.buckets(name)  # They are sorted already.
    inputs = list(batches(tokenizer, pairs, bucketed=False))
    gold = torch.tensor([model.config.label2id[pair.label] for pair in pairs]).split(BATCH_SIZE)
    if frozen is not None:
        blocks = model.base_model.encoder.layer
        model.base_model.requires_grad_(False)
        blocks[int(frozen * len(blocks)) :].requires_grad_(True)
    trained = [weight for weight in model.train().parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, 3e-5, weight_decay=0, fused=True)

    def one_round() -> dict[str, float]:
        for batch, labels in zip(inputs, gold, strict=True):
            model(**batch, labels=labels).loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1)
            optimizer.step()
            optimizer.zero_grad()
        return {"pairs": len(pairs)}

    return timed(one_round)


def _predict(name: str, pairs: Sequence[Pair], bucketed: bool) -> Rounds:
    tokenizer, model = load(name)

    @torch.inference_mode()
    def one_round() -> dict[str, float]:
        for batch in batches(tokenizer, pairs, bucketed):
            model(**batch).logits.softmax(-1).tolist()
        return {"pairs": len(pairs)}

    return timed(one_round)


def load(name: str) -> tuple[Any, Any]:
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
    return AutoTokenizer.from_pretrained(name), model.eval()


def batches(tokenizer: Any, pairs: Sequence[Pair], bucketed: bool) -> Iterator[Any]:
    ids = tokenizer([p.premise for p in pairs], [p.hypothesis for p in pairs])["input_ids"]
    if bucketed:
        ids.sort(key=len)
    for start in range(0, len(ids), BATCH_SIZE):
        yield tokenizer.pad({"input_ids": ids[start : start + BATCH_SIZE]}, return_tensors="pt")
