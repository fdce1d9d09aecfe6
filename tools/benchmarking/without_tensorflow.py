"""Times the folder that `export --format onnx` writes, in a process that has no TensorFlow."""

import subprocess
import sys

import keras_nli
from benchmarking.workload import Rounds, Workload, timed


def predict(workload: Workload, model: str, precision: str) -> Rounds:
    folder = workload.exports / f"{model.partition('/')[2]}-{precision}"
    if not folder.exists():
        options = ["--int8", "--validation", workload.dev] if precision == "int8" else []
        command = ["export", f"hf://{model}", str(folder), "--format", "onnx", *options]
        subprocess.run([sys.executable, "-m", "keras_nli", *command], check=True, stdout=sys.stderr)
    predictor, pairs = keras_nli.load(folder), workload.buckets(model)
    return timed(lambda: {"pairs": len(list(predictor.predict_pairs(pairs)))})
