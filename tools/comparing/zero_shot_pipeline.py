"""Runs Transformers' zero-shot pipeline for compare_zero_shot.py. JSON comes in and goes out."""

import json
import sys
import time

import transformers


def main() -> None:
    job = json.load(sys.stdin)
    texts, classes = job["texts"], job["classes"]
    pipeline = transformers.pipeline(
        "zero-shot-classification", job["model"], device="cpu", dtype="float32"
    )
    pipeline(texts[0], classes)
    passes = []
    for batch_size, multi_label in job["passes"]:
        started = time.process_time()
        results = pipeline(texts, classes, multi_label=multi_label, batch_size=batch_size)
        seconds = time.process_time() - started
        scores = [dict(zip(each["labels"], each["scores"], strict=True)) for each in results]
        passes.append({"seconds": seconds, "scores": scores})
    json.dump(passes, sys.stdout)


if __name__ == "__main__":
    main()
