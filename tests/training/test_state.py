import math

import pytest

from keras_nli import UserError
from keras_nli.recipe.schema import Train
from keras_nli.training.state import State


def follow(settings, scores):
    state = State.start(settings)
    return state, [
        (state.after_epoch(s, settings), state.rate(settings, 1), state.finished(settings))
        for s in scores
    ]


def test_esims_schedule_halves_rolls_back_and_never_forgets():
    settings = Train(schedule="halve_and_roll_back", learning_rate=8.0, patience=2)
    assert follow(settings, [0.5, 0.4, 0.5, 0.6, 0.55])[1] == [
        ("keep", 8, False),
        ("roll back", 4, False),
        ("go on", 4, False),
        ("keep", 4, False),
        ("roll back", 2, True),
    ]


def test_patience_counts_epochs_in_a_row():
    state, steps = follow(Train(patience=2), [0.5, 0.4, 0.6, 0.6, 0.5])
    assert [finished for *_, finished in steps] == [False, False, False, False, True]
    assert state.best_epoch == 3


def test_decay_by_steps_or_by_epochs():
    state = State(epoch=1, step=25)
    assert state.rate(Train(learning_rate=8.0, decay_rate=0.5), 1) == 4
    assert state.rate(Train(learning_rate=8.0, decay_rate=0.5, decay_steps=10), 1) == 2


@pytest.mark.parametrize("length", [{"epochs": 4}, {"epochs": 9, "max_steps": 100}])
def test_a_linear_schedule_rises_for_a_twentieth_and_falls_to_nothing(length):
    settings = Train(schedule="linear", learning_rate=1.0, **length)
    rates = [State(step=step).rate(settings, 25) for step in range(101)]
    assert rates[:5] == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])
    assert rates[5:] == pytest.approx([(94.5 - i) / 95 for i in range(95)] + [0])


def test_an_overflow_is_routine_in_float16_only():
    half = Train(precision="mixed_float16")
    state = State.start(half)
    state.after_step({"loss/total": 1.0, "gradient_norm": math.inf}, 1, half)
    assert state.loss_scale == 2**14
    with pytest.raises(UserError, match="NaN or infinite"):
        State().after_step({"loss/total": 1.0, "gradient_norm": math.inf}, 1, Train())
