"""Asks an NLI model and the sentence encoder about samples of texts, and keeps their answers."""

import json
import random
from pathlib import Path
from typing import Any

from classifying import samples
from classifying.samples import Labelled
from keras_nli.classification.classes import Text
from keras_nli.classification.options import Options
from keras_nli.classification.zero_shot import ZeroShot
from keras_nli.inference.judge import Judge

SHORTLIST = 5

# A text with its label, and the classes that it is sorted into.
Task = tuple[Labelled, list[str]]


def with_all_classes(rows: list[Labelled], count: int) -> list[Task]:
    classes = samples.classes_of(rows)
    return [(row, classes) for row in samples.sample(rows, count)]


def half_without_their_class(rows: list[Labelled], count: int) -> list[Task]:
    """Each text gets some of the set's classes, and every other text is denied its own."""
    generator, classes, tasks = random.Random(0), samples.classes_of(rows), []
    for place, row in enumerate(samples.sample(samples.in_scope(rows), count)):
        others = [name for name in classes if name != row.label]
        chosen = generator.sample(others, min(generator.choice([3, 6, 15]), len(others)))
        tasks.append((row, sorted([row.label, *chosen[1:]] if place % 2 else chosen)))
    return tasks


def answers(model: str, name: str, tasks: list[Task], kept: Path) -> list[dict[str, Any]]:
    """For each task, each class's cosine, which were shortlisted, and their logits."""
    if not kept.exists():
        judge = Judge(model)
        sorter = ZeroShot(judge.engine, Options(samples.TEMPLATES[name], shortlist=SHORTLIST))
        texts = (Text("", row.text, {x: x for x in classes}) for row, classes in tasks)
        found = [
            {
                "cosines": listed.cosines.tolist(),
                "kept": listed.kept.tolist(),
                "entailment": answer.logits[:, judge.entailment].tolist(),
                "opposite": answer.logits[:, judge.opposite].tolist(),
            }
            for listed, answer in sorter.answers(texts)
        ]
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(found))
    return list(json.loads(kept.read_text()))
