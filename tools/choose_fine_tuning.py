"""Compares encoders, and how much of them to freeze, for `cross_encoder_custom`.

    python tools/choose_fine_tuning.py SICK_train.txt SICK_trial.txt

Each setting is trained on three random samples of each size from the first file, and scored on the
second, which must be a development set.
"""

import multiprocessing
import random
import statistics
import tempfile
from pathlib import Path

import click

import keras_nli
from keras_nli import console
from keras_nli.cli.startup import start_tensorflow

MINILM, DEBERTA = (
    "hf://cross-encoder/nli-MiniLM2-L6-H768",
    "hf://cross-encoder/nli-deberta-v3-xsmall",
)
SETTINGS = [(MINILM, 0.5), (MINILM, None), (DEBERTA, 0.5)]
SIZES, SEEDS = (300, 1000), range(3)


def accuracy(pairs: list[keras_nli.Pair], dev: str, settings: dict[str, object]) -> float:
    start_tensorflow()
    with tempfile.TemporaryDirectory() as folder, console.recording():
        run = keras_nli.fit(
            "cross_encoder_custom", {"data.train": pairs, **settings}, out=Path(folder, "run")
        )
        return float(keras_nli.evaluate(keras_nli.load(run, runtime="keras"), dev)[dev]["accuracy"])


@click.command(help=__doc__)
@click.argument("train")
@click.argument("dev")
def main(train: str, dev: str) -> None:
    pairs = keras_nli.read_pairs(train)
    for size in SIZES:
        for encoder, frozen in SETTINGS:
            settings = {"text.encoder": encoder, "model.frozen": frozen}
            runs = [
                (random.Random(seed).sample(pairs, size), dev, {**settings, "seed": seed})
                for seed in SEEDS
            ]
            # A process for each run, since TensorFlow keeps the memory of every model that it ran.
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                scores = [100 * score for score in pool.starmap(accuracy, runs, chunksize=1)]
            each = ", ".join(f"{score:.1f}" for score in scores)
            mean = statistics.fmean(scores)
            click.echo(f"{size} pairs, {encoder}, frozen {frozen}: {mean:.1f} ({each})")


if __name__ == "__main__":
    main()
