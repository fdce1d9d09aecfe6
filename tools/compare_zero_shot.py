"""Compares the scores and the speed of `classify` with those of Transformers' zero-shot pipeline.

    taskset -c 0 python tools/compare_zero_shot.py cross-encoder/nli-deberta-v3-xsmall \
        ag_news.jsonl hf://cross-encoder/nli-deberta-v3-xsmall onnx-folder onnx-int8-folder

MODEL is the pipeline's, and each RUN is that model in a form that keras-nli loads. FILE is JSON
Lines of `text` and `label`, whose labels are the classes. The texts are sorted by length, which
spares the pipeline most of its padding. Speed is in texts a CPU second, so pin it to one core.

It needs the `benchmark` extra, here or in the environment of `--python`.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import click

import keras_nli

# The pipeline's batch size and `multi_label`. The mode changes only the final softmax, so each
# pass serves both to time a batch size and to compare a mode.
PASSES = [(1, False), (2, True), (4, False), (8, False), (16, False), (32, False)]


@click.command(help=__doc__)
@click.argument("model")
@click.argument("file")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("--count", default=100, help="How many texts, from the start of FILE.")
@click.option("--python", default=sys.executable, help="The interpreter that has Transformers.")
def main(model: str, file: str, runs: tuple[str, ...], count: int, python: str) -> None:
    rows = [json.loads(line) for line in Path(file).read_bytes().splitlines()]
    classes = sorted({row["label"] for row in rows})
    texts = sorted((row["text"] for row in rows[:count]), key=len)
    job = {"model": model, "texts": texts, "classes": classes, "passes": PASSES}
    command = [python, str(Path(__file__).parent / "comparing" / "zero_shot_pipeline.py")]
    passes = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))
    for (batch_size, _), each in zip(PASSES, passes, strict=True):
        print(f"Pipeline, batches of {batch_size}: {len(texts) / each['seconds']:.2f} texts/s")
    fastest = min(each["seconds"] for each in passes)

    for run in runs:
        predictor = keras_nli.load(run)
        keras_nli.classify(predictor, texts[0], classes)
        for (_, multi_label), theirs in zip(PASSES[:2], passes, strict=False):
            started = time.process_time()
            ours = list(keras_nli.classify(predictor, texts, classes, multi_label=multi_label))
            seconds = time.process_time() - started
            both = list(zip(ours, theirs["scores"], strict=True))
            gap = max(abs(a.scores[name] - b[name]) for a, b in both for name in classes)
            agreed = sum(a.label == next(iter(b)) for a, b in both)
            print(
                f"{run}, multi_label={multi_label}: {len(texts) / seconds:.2f} texts/s, "
                f"{fastest / seconds:.2f} times the pipeline's best; largest difference {gap:.1e}; "
                f"the same label for {agreed} of {len(texts)}"
            )


if __name__ == "__main__":
    main()
