"""SigLIP's two towers, in PyTorch through Transformers."""

from typing import Any

import torch
from transformers import SiglipModel

from benchmarking.workload import Rounds, Workload, photo_batches, sentence_batches, timed


def read_sentences(workload: Workload, name: str) -> Rounds:
    return _read(_load(name).text_model, torch.tensor(sentence_batches()).long())


def read_photos(workload: Workload, name: str) -> Rounds:
    colours_first = torch.tensor(photo_batches() / 127.5 - 1).permute(0, 1, 4, 2, 3).contiguous()
    return _read(_load(name).vision_model, colours_first)


def _load(name: str) -> Any:
    return SiglipModel.from_pretrained(name, dtype=torch.float32).eval()


def _read(tower: Any, batches: torch.Tensor) -> Rounds:
    @torch.inference_mode()
    def one_round() -> dict[str, float]:
        return {"pairs": sum(len(tower(batch).pooler_output) for batch in batches)}

    return timed(one_round)
