"""Times keras-nli, through the code that `fit`, `predict` and the export run."""

import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

import keras_nli
from benchmarking.workload import (
    BATCH_SIZE,
    SINGLE_PAIRS,
    Rounds,
    Workload,
    timed,
)
from keras_nli import console
from keras_nli.backend.threads import share_cores
from keras_nli.data.reader import PairReader
from keras_nli.encoders.fine_tuning import core_shares
from keras_nli.recipe.loading import members_of
from keras_nli.recipe.resolving import Overrides
from keras_nli.recipe.schema import Recipe
from keras_nli.training import preflight
from keras_nli.training.build import build_model
from keras_nli.training.dataset.training_data import prepare_data
from keras_nli.training.distribution import join_cluster
from keras_nli.training.fitting import read_recipe
from keras_nli.training.loop import Loop
from keras_nli.training.state import Scores

# The floating-point operations per token in the paper's ESIM: two BiLSTMs and the projection.
_ESIM_FLOP = 2 * (2 * 2 * 600 * 1200 + 2400 * 300)
_PHOTOS, _PAIRS_WITH_PHOTOS = 1000, 20_000


def _data(workload: Workload) -> list[str]:
    files = [f"data.train={workload.train}", f"data.validation={workload.dev}"]
    return [*files, "data.test=null", "text.vectors=null"]


def _recipe(name: str, overrides: Overrides) -> Recipe:
    return members_of(read_recipe(name, overrides))[0]


def _rounds(workload: Workload, recipe: Recipe) -> Rounds:
    cluster = join_cluster("auto")
    with console.recording():
        (plan,) = preflight.check([recipe])
        data = prepare_data(plan)
        loop = Loop(recipe, build_model(plan, data, cluster), data, cluster)
    tokens = float(np.mean(sum(data.corpus.train.inputs.sentence_lengths())))

    def endless() -> Iterator[int]:
        while True:
            yield from loop.train_epoch()
            loop.state.after_epoch(Scores(0, 0, 0), recipe.train)

    steps = endless()

    def one_round() -> dict[str, float]:
        with console.stderr.capture():
            pairs = sum(
                itertools.islice(steps, workload.pairs_per_round // recipe.train.batch_size)
            )
        flop = {"flop": 3 * _ESIM_FLOP * tokens * pairs} if recipe.model.name == "esim" else {}
        return {"pairs": pairs, **flop}

    return timed(one_round)


def train(workload: Workload, recipe: str, *overrides: str) -> Rounds:
    return _rounds(workload, _recipe(recipe, [*_data(workload), *overrides]))


def fine_tune(workload: Workload, model: str, *overrides: str) -> Rounds:
    """Each round is one epoch of `cross_encoder_custom` on the batches that PyTorch is given."""
    path = workload.folder / f"buckets-{os.getpid()}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for pair in workload.buckets(model):
            row = {"premise": pair.premise, "hypothesis": pair.hypothesis, "label": pair.label}
            print(json.dumps(row), file=file)
    settings = [f"data.train={path}", f"data.validation={path}", f"text.encoder=hf://{model}"]
    recipe = _recipe(
        "cross_encoder_custom", [*settings, f"train.batch_size={BATCH_SIZE}", *overrides]
    )
    share_cores(core_shares([recipe]))
    return _rounds(workload, recipe)


def train_iemlrn(workload: Workload) -> Rounds:
    join_cluster("auto")  # As in `fit`, before anything starts TensorFlow.
    return _rounds(workload, iemlrn_recipe(workload, "ours"))


def iemlrn_recipe(workload: Workload, name: str) -> Recipe:
    """Real sentences with stand-in photos, whose cached features have VGG19's shape."""
    folder, random = workload.folder / name, np.random.default_rng(0)
    folder.mkdir()
    for i in range(_PHOTOS):
        Image.fromarray(random.integers(0, 256, (14, 14, 3), np.uint8)).save(folder / f"{i}.png")
    with (folder / "pairs.jsonl").open("w", encoding="utf-8") as file:
        for pair in itertools.islice(PairReader(workload.train), _PAIRS_WITH_PHOTOS):
            row = {**asdict(pair), "image": f"{random.integers(_PHOTOS)}.png", "extra": None}
            print(json.dumps(row), file=file)

    backbone = tf.Module()
    backbone.kernel = tf.Variable(random.normal(size=(16, 16, 3, 512)).astype(np.float32))
    backbone.__call__ = tf.function(
        lambda x: tf.nn.relu(tf.nn.conv2d(x, backbone.kernel, 16, "VALID")),
        [tf.TensorSpec([None, 224, 224, 3])],
        autograph=False,
    )
    tf.saved_model.save(backbone, str(folder / "backbone"))
    # Any vector file makes the word vectors frozen, as in the shipped recipe.
    (folder / "vectors.txt").write_text("a" + " 0.1" * 300, encoding="utf-8")

    overrides = {
        "data": {"train": str(folder / "pairs.jsonl"), "validation": workload.dev},
        "text.vectors": folder / "vectors.txt",
        "train.optimizer": "lazy_adam",
        "images": {
            "folder": str(folder),
            "backbone": str(folder / "backbone"),
            "min_coverage": 0.0,
        },
    }
    return _recipe("iemlrn_snli", overrides)


def _esim_run(workload: Workload) -> Path:
    """Train ESIM for one step, which is enough because speed does not depend on the weights."""
    brief = ["train.max_steps=1", "data.validation=null", "data.validation_share=0.002"]
    with console.recording():
        run = workload.folder / f"esim-{os.getpid()}"
        return keras_nli.fit("esim_snli", [*_data(workload), *brief], out=run)


def predict(workload: Workload) -> Rounds:
    predictor, pairs = keras_nli.load(_esim_run(workload)), keras_nli.read_pairs(workload.dev)
    return timed(
        lambda: {"pairs": len(list(predictor.predict_pairs(pairs, batch_size=BATCH_SIZE)))}
    )


def predict_sample(workload: Workload, run: str) -> Rounds:
    predictor, pairs = keras_nli.load(run), workload.sample()
    return timed(lambda: {"pairs": len(list(predictor.predict_pairs(pairs)))})


def predict_buckets(workload: Workload, model: str) -> Rounds:
    predictor, pairs = keras_nli.load(f"hf://{model}", runtime="keras"), workload.buckets(model)
    return timed(
        lambda: {"pairs": len(list(predictor.predict_pairs(pairs, batch_size=BATCH_SIZE)))}
    )


def one_pair(workload: Workload, intra_op_threads: int) -> Rounds:
    """Time single pairs through a session, as TensorFlow Serving does, but with no network."""
    tf.config.threading.set_intra_op_parallelism_threads(intra_op_threads)
    run = _esim_run(workload)
    exported = keras_nli.export(run, run / "export")
    pairs = keras_nli.read_pairs(workload.dev)[:SINGLE_PAIRS]
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(exported))
    signature = graph.signature_def["serving_default"]
    feeds = [signature.inputs[side].name for side in ("premise", "hypothesis")]
    serve = session.make_callable([output.name for output in signature.outputs.values()], feeds)
    return timed(lambda: {"pairs": len([serve([p.premise], [p.hypothesis]) for p in pairs])})


def matrix_products(workload: Workload) -> Rounds:
    """Time one large matrix product, whose FLOP rate is an upper bound for any model."""
    rows, inner, columns, times = 1024, 1024, 1024, 40
    a, b = tf.random.normal([rows, inner]), tf.random.normal([inner, columns])

    def one_round() -> dict[str, float]:
        for _ in range(times):
            tf.matmul(a, b)
        return {"flop": 2 * rows * inner * columns * times}

    return timed(one_round)
