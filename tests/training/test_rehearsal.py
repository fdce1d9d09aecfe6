import re

import pytest
from PIL import Image

from tests import toy

SENTENCES = [("dog", "runs"), ("cat", "sleeps"), ("girl", "eats")]


@pytest.mark.slow
def test_the_papers_three_commands_run_on_small_stand_ins(tmp_path):
    rows = []
    for (noun, verb), label in zip(SENTENCES, toy.LABELS, strict=True):
        premise = {"sentence1": f"The {noun} {verb}.", **toy.parses(noun, verb)}
        hypothesis = {key.replace("1", "2"): value for key, value in premise.items()}
        rows.append({**premise, **hypothesis, "gold_label": label})
    pairs = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    Image.new("RGB", (50, 37), "red").save(tmp_path / "red.jpg")

    # Silence is a matter of speed, so only the full rehearsal judges it.
    small = ["--scale", 0.001, "--steps", 2, "--timed-photos", 8, "--patience", 900]
    tool = toy.python(
        toy.ROOT / "tools" / "rehearse.py", pairs, tmp_path, tmp_path / "work", *small
    )
    output = toy.output_of(tool)

    dry_run, fit, evaluate, export = output.split("$ keras-nli ")[1:]
    assert "Disk: about" in dry_run and "Downloading" not in dry_run
    assert fit.count("Downloading http://127.0.0.1:") == 5
    assert "snli:train: 549 pairs" in fit and "3,880,009 parameters" in fit
    assert re.findall(r"(\w+): 10 pairs, .* with a photo", evaluate) == ["full", "hard", "lexical"]
    assert "it agrees with `predict`" in export and "At the real sizes" in export
