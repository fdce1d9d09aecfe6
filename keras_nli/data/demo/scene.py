"""What is true in one scene."""

import random
from dataclasses import dataclass

# Only the picture shows these.
SEEN = {
    "sky": ("sunny", "rainy", "night", "sunset"),
    "ground": ("grass", "snow", "sand"),
    "tent": ("red", "yellow", "purple"),
}
# Only a premise tells of these, and it leaves one of them out.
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
    """Facts are independent, so neither the premise nor the picture hints at the other's."""
    facts = {topic: rng.choice(values) for topic, values in (SEEN | TOLD).items()}
    return Scene(people=rng.choice((2, 3)), facts=facts)
