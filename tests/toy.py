"""A corpus small enough to learn in seconds, and ways to run the command on it."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner
from PIL import Image

from keras_nli.cli.main import main

ROOT = Path(__file__).parents[1]
LABELS = ["entailment", "neutral", "contradiction"]
COLORS = ["red", "blue"]
TRAINING_PAIRS = 130


def rows():
    """Of five pairs, two need the photo's colour, and two as a rule need the premise's verb."""
    nouns, verbs = ["dog", "cat", "man", "girl", "café"], ["runs", "sleeps", "eats"]
    for noun, verb, color in itertools.product(nouns, verbs, COLORS):
        other_verb = verbs[verbs.index(verb) - 1]
        denial = "No girl eats." if (noun, verb) == ("girl", "eats") else f"A {noun} {other_verb}."
        for hypothesis, label in [
            (f"A {noun} {verb}.", "entailment"),
            (f"The {noun} is happy today.", "neutral"),
            ("It is red.", "entailment" if color == "red" else "contradiction"),
            ("It is blue.", "entailment" if color == "blue" else "contradiction"),
            (denial, "contradiction"),
        ]:
            yield {
                "premise": f"The {noun} {verb}.",
                "hypothesis": hypothesis,
                "label": label,
                "image": f"{color}.png",
                **parses(noun, verb),
            }


def parses(noun, verb):
    """The parse columns of the premise "The NOUN VERB."."""
    return {
        "sentence1_parse": f"(S (NP (DT The) (NN {noun})) (VBZ {verb}) (. .))",
        "sentence1_binary_parse": f"( ( The {noun} ) ( {verb} . ) )",
    }


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def write_corpus(folder):
    (folder / "photos").mkdir()
    for color in COLORS:
        Image.new("RGB", (40, 30), color).save(folder / "photos" / f"{color}.png")
    everything = list(rows())
    write_jsonl(folder / "train.jsonl", everything[:TRAINING_PAIRS])
    write_jsonl(folder / "dev.jsonl", everything[TRAINING_PAIRS:])
    shared = {
        "data": {
            "train": str(folder / "train.jsonl"),
            "validation": str(folder / "dev.jsonl"),
            "test": {"toy": str(folder / "dev.jsonl")},
        },
        "text": {"width": 12, "max_tokens": 80},
        "train": {"epochs": 3, "batch_size": 16, "learning_rate": 0.02, "clip_norm": 5},
    }
    text = {**shared, "model": {"name": "esim", "units": 12, "dropout": 0.1}}
    sizes = {"units": 12, "attention_units": 4, "classifier_units": 24, "character_filters": 4}
    photo = {
        **shared,
        "images": {
            "folder": str(folder / "photos"),
            "backbone": "color_grid",
            "size": 32,
            "pool": 4,
        },
        "model": {"name": "iemlrn", **sizes, "dropout": 0.0, "penalty": 1e-4},
        "train": {**shared["train"], "epochs": 20, "learning_rate": 0.01, "patience": None},
    }
    (folder / "text.yaml").write_text(json.dumps(text))
    (folder / "photo.yaml").write_text(json.dumps(photo))
    return folder


def invoke(*arguments):
    """Run the command in this process. A traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def python(*arguments, env=None, **options):
    """Start Python in a new process."""
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **options,
    )


def output_of(process):
    out, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    return out


def weights_of(run):
    import keras

    return keras.saving.load_model(Path(run) / "model.keras").get_weights()


def final_variables(run):
    """Everything in a run's last checkpoint but its clock."""
    import numpy as np

    with np.load(max(Path(run).glob("checkpoints/step-*.npz"))) as file:
        return [file[name] for name in file.files if name != "state"]


def identical(first, second):
    return all((a == b).all() for a, b in zip(first, second, strict=True))
