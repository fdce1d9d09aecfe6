"""Times keras-nli in ONNX Runtime. Other processes convert the models, so memory is a user's."""

import subprocess
import sys

import keras_nli
from benchmarking.workload import Rounds, Workload, photo_batches, sentence_batches, timed
from keras_nli.inference.dual_encoder import DualEncoderScorer, Towers
from keras_nli.inference.loading import engine_of


def predict(workload: Workload, model: str) -> Rounds:
    return _predict(_converted(model), workload.buckets(model))


def predict_in_int8(workload: Workload, model: str) -> Rounds:
    folder = workload.exports / f"{model.partition('/')[2]}-int8"
    if not folder.exists():
        pairs = [(x.premise, x.hypothesis, x.label) for x in workload.calibration()]
        options = f"format='onnx', int8=True, validation={pairs!r}"
        _run(f"k.export('hf://{model}', {str(folder)!r}, {options})")
    return _predict(keras_nli.load(folder), workload.buckets(model))


def read_sentences(workload: Workload, model: str) -> Rounds:
    towers, batches = _towers(model), sentence_batches()
    return timed(lambda: {"pairs": sum(len(towers.read_sentences(x)) for x in batches)})


def read_photos(workload: Workload, model: str) -> Rounds:
    towers, batches = _towers(model), photo_batches()
    return timed(lambda: {"pairs": sum(len(towers.read_photos(x)) for x in batches)})


def _predict(predictor: keras_nli.Predictor, pairs: list[keras_nli.Pair]) -> Rounds:
    return timed(lambda: {"pairs": len(list(predictor.predict_pairs(pairs)))})


def _towers(model: str) -> Towers:
    scorer = engine_of(_converted(model)).scorer
    assert isinstance(scorer, DualEncoderScorer)
    return scorer.towers


def _converted(model: str) -> keras_nli.Predictor:
    _run(f"k.load('hf://{model}', runtime='onnx')")
    return keras_nli.load(f"hf://{model}")


def _run(code: str) -> None:
    subprocess.run([sys.executable, "-c", f"import keras_nli as k; {code}"], check=True)
