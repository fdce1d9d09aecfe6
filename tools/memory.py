"""Measures what one very long pair costs the short pairs around it, on synthetic sentences.

    python tools/memory.py

Each line is a new process with an ESIM of 8 units. It gives the process's peak memory, and the CPU
time of the work itself, summed over threads, which a busy machine disturbs less than the clock.
"""

import json
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
from benchmarking.workload import peak_megabytes

import keras_nli
from keras_nli.cli.startup import start_tensorflow
from keras_nli.console import recording

_LONG = 4096
_DEFAULT_LIMIT = 256
_WORDS = [f"word{number}" for number in range(1000)]
_LABELS = ["entailment", "neutral", "contradiction"]

Row = dict[str, str]


def make_rows(short: int, long: int, seed: int = 0) -> list[Row]:
    """Pairs of 4,096 words a side, followed by pairs of 5 to 20."""
    rng = random.Random(seed)
    lengths = [_LONG] * long + [rng.randint(5, 20) for _ in range(short)]
    return [
        {
            "premise": " ".join(rng.choices(_WORDS, k=length)),
            "hypothesis": " ".join(rng.choices(_WORDS, k=length)),
            "label": _LABELS[number % len(_LABELS)],
        }
        for number, length in enumerate(lengths)
    ]


def write_rows(path: Path, rows: list[Row]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def cpu_seconds(work: Callable[[], object], times: int = 1) -> float:
    """The median CPU time of `work` over that many calls."""
    seconds = []
    for _ in range(times):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds)


def fit(run: Path, max_tokens: int, batch_size: int) -> float:
    """Time one epoch with validation. Each split has 64 pairs, of which one is long."""
    files = {
        split: write_rows(run.with_name(f"{split}.jsonl"), make_rows(63, 1, seed))
        for seed, split in enumerate(["train", "validation"])
    }
    settings = {
        "data": files,
        "text": {"width": 8, "max_tokens": max_tokens},
        "model": {"name": "esim", "units": 8},
        "train": {"epochs": 1, "batch_size": batch_size},
    }
    recipe = run.with_suffix(".yaml")
    recipe.write_text(json.dumps(settings), encoding="utf-8")
    return cpu_seconds(lambda: keras_nli.fit(recipe, out=run))


def predict(run: Path, short: int) -> float:
    predictor = keras_nli.load(run)
    predictor.predict("This traces", "the model.")
    pairs = [keras_nli.Pair(row["premise"], row["hypothesis"]) for row in make_rows(short, 1)]
    return cpu_seconds(lambda: list(predictor.predict_pairs(pairs)))


def evaluate(run: Path, short: int) -> float:
    predictor = keras_nli.load(run)
    predictor.predict("This traces", "the model.")
    file = write_rows(run.with_name("test.jsonl"), make_rows(short, 1, seed=2))
    return cpu_seconds(lambda: keras_nli.evaluate(predictor, file))


def export(run: Path, directory: Path) -> float:
    return cpu_seconds(lambda: keras_nli.export(run, directory))


def serve(exported: Path, short: int, long: int, times: int) -> float:
    """One request through a session, with the one intra-op thread that `export` advises."""
    import tensorflow as tf
    import tensorflow_text  # noqa: F401 (registers its operations)

    tf.config.threading.set_intra_op_parallelism_threads(1)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(exported))
        signature, sides = graph.signature_def["serving_default"], ["premise", "hypothesis"]
        answer = session.make_callable(
            [output.name for output in signature.outputs.values()],
            [signature.inputs[side].name for side in sides],
        )
        answer(["This warms"], ["the graph up."])
        rows = make_rows(short, long)
        request = [[row[side] for row in rows] for side in sides]
        return cpu_seconds(lambda: answer(*request), times)


def in_child(task: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    start_tensorflow()
    with recording():
        return task(*arguments), peak_megabytes()


def measure(title: str, task: Callable[..., float], *arguments: Any) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, megabytes = pool.submit(in_child, task, *arguments).result()
    click.echo(f"{title:<52}{seconds:9.4f} s{megabytes:7.0f} MB")


def measure_batches(folder: Path) -> None:
    for size in (1, 64):
        measure(f"fit, in batches of {size}", fit, folder / f"run-{size}", _LONG, size)
    for short in (0, 15, 63):
        measure(f"predict, one long pair and {short} short", predict, folder / "run-64", short)
    measure("evaluate, one long pair and 63 short", evaluate, folder / "run-64", 63)


def measure_requests(folder: Path) -> None:
    measure("(training at the default limit)", fit, folder / "run", _DEFAULT_LIMIT, 64)
    measure("(exporting)", export, folder / "run", folder / "model")
    exported = folder / "model" / "1"
    measure("The export, one short pair", serve, exported, 1, 0, 1000)
    measure("The export, 2,000 short pairs", serve, exported, 2000, 0, 5)
    measure("The export, one long pair and 1,999 short", serve, exported, 1999, 1, 5)


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(["batches", "requests"]), help="Measure half of it.")
def main(only: str | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["KERAS_NLI_CACHE"] = str(Path(name, "cache"))
        if only != "requests":
            measure_batches(Path(name))
        if only != "batches":
            measure_requests(Path(name))


if __name__ == "__main__":
    main()
