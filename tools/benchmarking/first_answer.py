"""Times a whole new process that answers one pair, with the model downloaded and converted."""

import os
import subprocess
import sys

from benchmarking.workload import Rounds, Workload, megabytes, timed

PREMISE, HYPOTHESIS = "A dog runs.", "An animal moves."
_IN_TRANSFORMERS = """
import sys
from transformers import AutoModelForSequenceClassification, AutoTokenizer
name, *pair = sys.argv[1:]
model = AutoModelForSequenceClassification.from_pretrained(name)
print(model(**AutoTokenizer.from_pretrained(name)(*pair, return_tensors="pt")).logits.softmax(-1))
"""


def ours(workload: Workload, model: str) -> Rounds:
    pair = ["--premise", PREMISE, "--hypothesis", HYPOTHESIS]
    return _rounds("-m", "keras_nli", "predict", f"hf://{model}", *pair)


def transformers(workload: Workload, model: str) -> Rounds:
    return _rounds("-c", _IN_TRANSFORMERS, model, PREMISE, HYPOTHESIS)


def _rounds(*arguments: str) -> Rounds:
    def one_round() -> dict[str, float]:
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, process.args)
        return {"pairs": 1, "peak_mb": megabytes(usage)}

    return timed(one_round)
