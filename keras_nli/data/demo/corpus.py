"""Writes a demo corpus: three JSON Lines files and a folder of pictures.

A scene has one claim on each of six topics. The picture settles three and the premise two. The
premise is silent on the last, which makes that claim neutral. Every hypothesis occurs both true and
false, so a model that ignores the premise or the picture must guess half of the pairs.
"""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from keras_nli.data.demo.drawing import draw
from keras_nli.data.demo.scene import SEEN, TOLD, Scene, random_scene
from keras_nli.data.demo.wording import CHINESE, ENGLISH, Wording

# Part of the cache folder's name. Raise it whenever the output changes.
VERSION = 2


@dataclass(frozen=True)
class Demo:
    """A corpus's language, whether it has three classes or two, and each split's scene count."""

    wording: Wording
    three_classes: bool
    scenes: dict[str, int]


_SCENES = {"train": 1000, "dev": 100, "test": 167}
DEMOS = {
    "demo": Demo(ENGLISH, three_classes=True, scenes=_SCENES),
    "demo_zh": Demo(CHINESE, three_classes=False, scenes=_SCENES),
}


def write_demo(demo: Demo, folder: Path, seed: int = 0) -> None:
    (folder / "images").mkdir(parents=True)
    for split, count in demo.scenes.items():
        with (folder / f"{split}.jsonl").open("w", encoding="utf-8", newline="\n") as file:
            for number in range(count):
                name = f"{split}-{number:04}"
                rng = random.Random(f"{seed}/{name}")
                scene = random_scene(rng)
                for row in rows_about(demo, scene, name, rng):
                    file.write(json.dumps(row, ensure_ascii=False) + "\n")
                draw(scene, rng).save(folder / "images" / f"{name}.png", compress_level=1)


def rows_about(demo: Demo, scene: Scene, name: str, rng: random.Random) -> Iterator[dict[str, str]]:
    """A scene's six pairs, which share a premise."""
    wording, untold = demo.wording, rng.choice(list(TOLD))
    words = {topic: wording.words.get(scene.facts[topic], scene.facts[topic]) for topic in TOLD}
    people = rng.choice(wording.people[scene.people])
    premise = rng.choice(wording.premises[untold]).format(people=people, **words)
    entailed = _entailed_topics(demo, untold, rng)
    topics = [*SEEN, *TOLD]
    rng.shuffle(topics)
    for number, topic in enumerate(topics):
        if topic in entailed:
            label = "entailment"
        elif not demo.three_classes:
            label = "not_entailment"
        else:
            label = "neutral" if topic == untold else "contradiction"
        yield {
            "id": f"{name}-{number}",
            "image": f"{name}.png",
            "premise": premise,
            "hypothesis": _claim(scene, topic, topic in entailed, wording, rng),
            "label": label,
            "evidence": "picture" if topic in SEEN else "text",
        }


def _entailed_topics(demo: Demo, untold: str, rng: random.Random) -> list[str]:
    """Choose the topics whose hypothesis is entailed, so that each topic's labels are balanced."""
    told = [topic for topic in TOLD if topic != untold]
    by_picture = rng.choice((1, 2))
    by_premise = 1 if demo.three_classes else 3 - by_picture
    return rng.sample(list(SEEN), by_picture) + rng.sample(told, by_premise)


def _claim(scene: Scene, topic: str, true: bool, wording: Wording, rng: random.Random) -> str:
    fact = scene.facts[topic]
    if not true:
        fact = rng.choice([other for other in (SEEN | TOLD)[topic] if other != fact])
    patterns = wording.claims.get(topic) or wording.claims[fact]
    return rng.choice(patterns).format(wording.words.get(fact, fact))
