"""The toy corpus must expose a model that ignores one of its inputs."""

import pytest

from tests import toy
from tests.blindness import best_accuracy

TRAINING_ROWS = list(toy.rows())[: toy.TRAINING_PAIRS]


def test_the_three_inputs_settle_every_label():
    assert best_accuracy(list(toy.rows()), ["premise", "hypothesis", "image"]) == 1


@pytest.mark.parametrize(
    "visible", [("hypothesis", "image"), ("premise", "hypothesis"), ("hypothesis",)], ids="+".join
)
def test_a_blind_model_stays_far_under_the_95_percent_asked_of_the_photo_run(visible):
    assert best_accuracy(TRAINING_ROWS, visible) < 0.85
