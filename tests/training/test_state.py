import math

import pytest

from keras_nli import UserError
from keras_nli.recipe.schema import Train
from keras_nli.training.state import Scores, State, Verdict


def follow(settings, scores):
    """What happens after each epoch. A bare score stands for an epoch whose losses are level."""
    state = State.start(settings)
    scores = [s if isinstance(s, Scores) else Scores(s, 1.0, 1.0) for s in scores]
    return state, [
        (state.after_epoch(s, settings), state.rate(settings, 1), state.finished(settings))
        for s in scores
    ]


def test_esims_schedule_halves_rolls_back_and_never_forgets():
    settings = Train(schedule="halve_and_roll_back", learning_rate=8.0, patience=2)
    assert follow(settings, [0.5, 0.4, 0.5, 0.6, 0.55])[1] == [
        (Verdict.BETTER, 8, False),
        (Verdict.ROLL_BACK, 4, False),
        (Verdict.GO_ON, 4, False),
        (Verdict.BETTER, 4, False),
        (Verdict.ROLL_BACK, 2, True),
    ]


def test_patience_counts_epochs_in_a_row():
    state, steps = follow(Train(patience=2), [0.5, 0.4, 0.6, 0.6, 0.5])
    assert [finished for *_, finished in steps] == [False, False, False, False, True]
    assert state.best_epoch == 3


def test_a_tie_does_not_stop_a_run_while_either_loss_is_falling():
    losses = [(1.0, 1.0), (0.9, 1.0), (0.95, 0.8), (0.95, 0.8)]
    state, steps = follow(Train(patience=1), [Scores(0.5, *pair) for pair in losses])
    assert [(verdict, finished) for verdict, _, finished in steps] == [
        (Verdict.BETTER, False),
        (Verdict.LOWER_LOSS, False),
        (Verdict.GO_ON, False),
        (Verdict.GO_ON, True),
    ]
    assert state.best_epoch == 2


def test_a_worse_score_counts_however_the_losses_fall():
    state, _ = follow(Train(patience=1), [Scores(0.5, 1.0, 1.0), Scores(0.4, 0.1, 0.1)])
    assert (state.best_epoch, state.setbacks) == (1, 1)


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
