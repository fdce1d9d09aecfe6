"""Measures the accuracy, speed and size of pretrained NLI models, for docs/pretrained.md.

    python tools/measure_models.py SNLI=snli:test French=xnli_fr.jsonl --pairs French=1000

Each file is shuffled in a fixed order and every model answers the start of it, so all are scored on
the same pairs. Speed is measured on the first file, in pairs per second of processor time.

Answers are kept in `--out`. A measurement that was stopped continues, and a larger sample adds to
a smaller one. Empty that folder to start afresh.
"""

import math
import random
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import click
import numpy as np
from safetensors import safe_open

import keras_nli
from keras_nli import Pair, storage
from keras_nli.cli.startup import start_tensorflow
from keras_nli.console import progress
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.storage import hub

MODELS = [
    "cross-encoder/nli-deberta-v3-xsmall",
    "cross-encoder/nli-MiniLM2-L6-H768",
    "cross-encoder/nli-deberta-v3-small",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "facebook/bart-large-mnli",
]
# Answers are saved after this many pairs.
CHUNK = 256


class Model:
    """A model on the Hub, which is loaded only if it has pairs left to answer."""

    def __init__(self, name: str, out: Path) -> None:
        self.name, self.source = name, f"hf://{name}"
        self._folder = out / name.replace("/", "--")

    @cached_property
    def _engine(self) -> Engine:
        start_tensorflow()
        engine = engine_of(self.source)
        engine.probabilities([Pair("The first call traces the model.", "It is not timed.")])
        return engine

    def answers(self, pairs: Sequence[Pair], count: int) -> dict[str, Any]:
        """The `probabilities` of at least `count` pairs, their `labels` and their `seconds`."""
        key = storage.fingerprint([(pair.premise, pair.hypothesis) for pair in pairs])
        path = self._folder / f"{key[:12]}.json"
        kept: dict[str, Any] = {"probabilities": [], "seconds": 0}
        if path.exists():
            kept = storage.read_json(path)
        if (done := len(kept["probabilities"])) >= count:
            return kept
        kept["labels"] = self._engine.labels
        with progress(self.name, count, done) as advance:
            for start in range(done, count, CHUNK):
                chunk, began = pairs[start : min(start + CHUNK, count)], time.process_time()
                kept["probabilities"] += self._engine.probabilities(chunk).tolist()
                kept["seconds"] += time.process_time() - began
                storage.write_json(path, kept)
                advance(len(chunk))
        return kept

    def size(self) -> tuple[int, int]:
        """The number of values in the weights' files, and the files' bytes."""
        files, values = hub.weight_files(self.source), 0
        for file in files:
            with safe_open(file, "numpy") as tensors:
                names = tensors.keys()
                values += sum(math.prod(tensors.get_slice(name).get_shape()) for name in names)
        return values, sum(file.stat().st_size for file in files)


def accuracy(answers: dict[str, Any], pairs: Sequence[Pair], two_classes: bool = False) -> float:
    """The percentage that is right. With `two_classes`, only entailment or not has to be."""
    labels, gold = answers["labels"], np.array([pair.label for pair in pairs])
    probabilities = np.array(answers["probabilities"][: len(pairs)])
    if two_classes:
        entailed = probabilities[:, labels.index("entailment")] > 0.5
        return 100 * float(np.mean(entailed == (gold == "entailment")))
    return 100 * float(np.mean(np.array(labels)[probabilities.argmax(1)] == gold))


def table_row(model: Model, sets: dict[str, list[Pair]], counts: dict[str, int]) -> list[str]:
    """Each accuracy is given for three classes, where the model has them, and then for two."""
    cells, rates = [f"`{model.name}`"], []
    for name, pairs in sets.items():
        answers, sample = model.answers(pairs, counts[name]), pairs[: counts[name]]
        three = f"{accuracy(answers, sample):.1f}" if len(answers["labels"]) > 2 else "–"
        cells.append(f"{three} ({accuracy(answers, sample, two_classes=True):.1f})")
        rates.append(len(answers["probabilities"]) / answers["seconds"])
    values, size = model.size()
    return [*cells, f"{rates[0]:.1f}", f"{values / 1e6:.0f}M", f"{size / 1e6:,.0f} MB"]


def by_name(arguments: Sequence[str]) -> dict[str, str]:
    if not all("=" in argument for argument in arguments):
        raise click.UsageError(f"Write each of {', '.join(arguments)} as NAME=VALUE.")
    return dict(argument.split("=", 1) for argument in arguments)


@click.command(help=__doc__)
@click.argument("files", metavar="NAME=FILE...", nargs=-1, required=True)
@click.option("--pairs", "limits", metavar="NAME=N", multiple=True, help="Sample this file.")
@click.option("--model", "names", multiple=True, default=MODELS, help="OWNER/NAME on the Hub.")
@click.option("--out", type=click.Path(path_type=Path), default="runs/measure_models")
def main(files: list[str], limits: list[str], names: list[str], out: Path) -> None:
    sets = {name: keras_nli.read_pairs(file) for name, file in by_name(files).items()}
    for pairs in sets.values():
        random.Random(0).shuffle(pairs)
    counts = {name: len(pairs) for name, pairs in sets.items()}
    for name, limit in by_name(limits).items():
        if name not in sets or not limit.isdigit() or not 0 < int(limit) <= counts[name]:
            raise click.UsageError(f"--pairs {name}={limit} must be a part of one of {counts}.")
        counts[name] = int(limit)

    rows = [table_row(Model(name, out), sets, counts) for name in names]
    titles = [f"{name}, {count:,} pairs" for name, count in counts.items()]
    header = ["Model", *titles, "Pairs a second", "Parameters", "Download"]
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
