"""Measures how start-up time and memory grow with the data, by repeating a training file.

    python tools/scale.py --train snli:train --dev snli:dev --vectors glove.840B.300d

Each line is a new process: `fit` for 20 steps with an empty cache, the same with the cache that
this filled, and `predict` on the whole file with a small model.
"""

import itertools
import json
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
from benchmarking.workload import peak_megabytes

from keras_nli.cli.main import main as command
from keras_nli.data.corpora import resolve
from keras_nli.data.reader import PairReader
from keras_nli.training.state import State

_SMALL = "model={name: decomposable, units: 8}"


def run_command(arguments: list[str]) -> tuple[float, float]:
    """Run a command in a child process, and return a timestamp and the peak memory.

    The timestamp is the end of the first training step or, if there is none, of the command.
    """
    steps, after_step = [], State.after_step

    def note_time(*values: Any) -> None:
        steps.append(time.time())
        after_step(*values)

    State.after_step = note_time  # type: ignore[method-assign, assignment]
    with Path(os.devnull).open("w") as sys.stdout, Path(os.devnull).open("w") as sys.stderr:
        command(arguments, standalone_mode=False)
    return steps[0] if steps else time.time(), peak_megabytes()


def measure(title: str, *arguments: object) -> None:
    started = time.time()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        ended, megabytes = pool.submit(run_command, list(map(str, arguments))).result()
    click.echo(f"{title:<52}{ended - started:6.1f} s{megabytes:7.0f} MB")


@click.command(help=__doc__)
@click.option("--train", default="snli:train", show_default=True)
@click.option("--dev", default="snli:dev", show_default=True)
@click.option("--vectors", default="null")
@click.option("--recipe", default="esim_snli", show_default=True)
@click.option("--pairs", "sizes", type=int, multiple=True, default=[55_000, 550_000])
def main(train: str, dev: str, vectors: str, recipe: str, sizes: tuple[int, ...]) -> None:
    reader = PairReader(train)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = [PairReader(dev).path, vectors if vectors == "null" else resolve(vectors)]
        os.environ["KERAS_NLI_CACHE"] = str(folder / "cache")
        for size in sizes:
            file = folder / f"{size}.jsonl"
            with file.open("w", encoding="utf-8") as stream:
                for _, row in itertools.islice(itertools.cycle(reader.with_rows()), size):
                    print(json.dumps(row.cells), file=stream)
            fit = ["fit", recipe, f"data={{train: {file}, validation: {sources[0]}}}"]
            fit += [f"text.vectors={sources[1]}", "images.backbone=null", "train.max_steps=20"]
            fit.append("train.optimizer=lazy_adam")
            for cache in ("empty", "filled"):
                title = f"{size:,} pairs, first step, cache {cache}"
                measure(title, *fit, "--out", folder / f"{size}-{cache}")
            if not (folder / "small").exists():
                measure("(training the small model)", *fit, _SMALL, "--out", folder / "small")
            measure(f"{size:,} pairs, predict", "predict", folder / "small", file)


if __name__ == "__main__":
    main()
