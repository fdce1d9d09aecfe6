"""Records what Transformers makes of some pairs. It imports nothing of ours.

Standard input holds a job as JSON, and the answers are written to its `out`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

SUBWORDS_IN_A_BATCH = 512


def batches(lengths: dict[int, int]) -> Iterator[list[int]]:
    """Rows of similar length, from the length of each row."""
    waiting = sorted(lengths, key=lambda row: -lengths[row])
    while waiting:
        count = max(1, SUBWORDS_IN_A_BATCH // lengths[waiting[0]])
        yield waiting[:count]
        waiting = waiting[count:]


def record(job: dict[str, Any]) -> None:
    """Write each pair's ids, and for the job's `rows` the probabilities or the final states."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(job["name"])
    limit = min(tokenizer.model_max_length, job["max_subwords"])
    premises, hypotheses = map(list, zip(*job["pairs"], strict=True))
    encoded = tokenizer(premises, hypotheses, truncation="longest_first", max_length=limit)
    arrays: dict[str, Any] = {f"ids_{row}": ids for row, ids in enumerate(encoded["input_ids"])}

    if job["rows"]:
        config = transformers.AutoConfig.from_pretrained(job["name"])
        has_head = any("SequenceClassification" in name for name in config.architectures)
        kind = (
            transformers.AutoModelForSequenceClassification if has_head else transformers.AutoModel
        )
        # Some weights are stored in half precision, which Transformers would then compute in.
        model = kind.from_pretrained(job["name"], dtype=job["dtype"]).eval()
        lengths = {row: len(encoded["input_ids"][row]) for row in job["rows"]}
        for rows in batches(lengths):
            batch = {name: [x[row] for row in rows] for name, x in encoded.items()}
            with torch.inference_mode():
                outputs = model(**tokenizer.pad(batch, return_tensors="pt"))
            answers = outputs.logits.softmax(-1) if has_head else outputs.last_hidden_state
            for row, answer in zip(rows, answers.numpy(), strict=True):
                arrays[f"output_{row}"] = answer if has_head else answer[: lengths[row]]

    partial = Path(job["out"]).with_suffix(".partial.npz")
    np.savez(partial, version=transformers.__version__, **arrays)
    partial.replace(job["out"])


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    record(json.load(sys.stdin))
