"""A scorer that keeps each of a model's answers on disk, so that no pair is scored twice."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from scipy.special import softmax

import keras_nli
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.text.subwords.tokenizer import compile_tokenizer

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


class CachedScorer(Scorer):
    """Answers as `MODEL` does.

    Attributes:
        subwords: How many the model would have read so far, without the cache.
    """

    def __init__(self, folder: Path) -> None:
        self.labels, self.subwords = ["entailment", "neutral", "contradiction"], 0
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / (re.sub(r"\W", "_", MODEL) + ".jsonl")
        self._file.touch()
        lines = self._file.read_text().split("\n")[:-1]
        self._answers = {answer["key"]: answer for answer in map(json.loads, lines)}

    def score(self, pairs: Sequence[keras_nli.Pair], _: Any) -> Scores:
        self._add({_key(pair): pair for pair in pairs if _key(pair) not in self._answers})
        answers = [self._answers[_key(pair)] for pair in pairs]
        self.subwords += sum(answer["subwords"] for answer in answers)
        logits = np.array([answer["logits"] for answer in answers])
        return Scores(softmax(logits, axis=1), logits)

    def _add(self, pairs: dict[str, keras_nli.Pair]) -> None:
        if not pairs:
            return
        predictions = self._model.predict_pairs(list(pairs.values()))
        for (key, pair), prediction in zip(pairs.items(), predictions, strict=True):
            assert prediction.probabilities
            logits = np.log([prediction.probabilities[label] for label in self.labels])
            subwords = len(self._tokenizer.encode_batch([(pair.premise, pair.hypothesis)])[0].ids)
            self._answers[key] = {"key": key, "logits": logits.tolist(), "subwords": subwords}
            with self._file.open("a") as file:
                print(json.dumps(self._answers[key]), file=file)

    @cached_property
    def _model(self) -> keras_nli.Predictor:
        return keras_nli.load(f"hf://{MODEL}")

    @cached_property
    def _tokenizer(self) -> Any:
        file = Path(hf_hub_download(MODEL, "tokenizer.json"))
        return compile_tokenizer(json.loads(file.read_bytes()))


def _key(pair: keras_nli.Pair) -> str:
    return hashlib.sha256(f"{pair.premise}\0{pair.hypothesis}".encode()).hexdigest()[:32]
