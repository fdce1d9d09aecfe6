"""Generates the random facts of a demo scene."""

import random
from dataclasses import dataclass

# Only the picture shows these.
SEEN = {
    "sky": ("sunny", "rainy", "night", "sunset"),
    "ground": ("grass", "snow", "sand"),
    "tent": ("red", "yellow", "purple"),
}
# Only the premise states these, and each premise leaves one of them out.
TOLD = {
    "activity": ("dancing", "singing", "eating", "waiting"),
    "place": ("market", "campsite", "circus", "wedding"),
    "day": ("Monday", "Tuesday", "Friday", "Saturday"),
}


@dataclass(frozen=True)
class Scene:
    people: int
    facts: dict[str, str]


def random_scene(rng: random.Random) -> Scene:
    """Draw the facts independently, so that premise and picture say nothing about each other."""
    facts = {topic: rng.choice(values) for topic, values in (SEEN | TOLD).items()}
    return Scene(people=rng.choice((2, 3)), facts=facts)
