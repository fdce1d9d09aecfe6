import errno
import json
import os
import shutil
import signal

import numpy as np
import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.runs.folder import RunFolder
from keras_nli.training.interruption import Interrupted
from keras_nli.training.state import Scores, State
from keras_nli.training.steps import Steps
from tests import toy


def at_step(monkeypatch, step, action):
    """Do something to the process once, when that step has been taken."""
    original = State.after_step

    def after_step(state, *arguments):
        original(state, *arguments)
        if state.step == step:
            action()

    monkeypatch.setattr(State, "after_step", after_step)


def assert_same_run(first, second):
    assert toy.identical(toy.final_variables(first), toy.final_variables(second))
    assert toy.identical(toy.weights_of(first), toy.weights_of(second))
    histories = [
        json.loads((run / "metrics.json").read_text())["epochs"] for run in (first, second)
    ]
    assert [{**e, "seconds": 0} for e in histories[0]] == [
        {**e, "seconds": 0} for e in histories[1]
    ]


def test_signals_a_full_disk_and_a_damaged_checkpoint_lose_nothing(
    quick, tmp_path, monkeypatch, capsys
):
    run = tmp_path / "run"

    def fit(*overrides):
        keras_nli.fit(quick, overrides, out=run, resume=True)

    for step, number in [(4, signal.SIGINT), (12, signal.SIGTERM)]:
        with (
            monkeypatch.context() as patch,
            pytest.raises(Interrupted, match=f"after step {step}") as stop,
        ):
            at_step(patch, step, lambda number=number: os.kill(os.getpid(), number))
            fit("train.epochs=2")
        assert stop.value.exit_code == 128 + number

    def fill_disk(file, **arrays):
        file.write(b"half a checkpoint")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        at_step(patch, 15, lambda: patch.setattr(np, "savez", fill_disk))
        result = toy.invoke("fit", quick, "train.checkpoint_minutes=0", "--out", run, "--resume")
    assert (result.exit_code, "Free some space" in result.stderr) == (1, True)

    newest = max(run.glob("checkpoints/*"))
    newest.write_bytes(newest.read_bytes()[:2000])
    fit()
    notices = capsys.readouterr().err
    assert f"{newest} is truncated" in notices
    assert "Resuming after step 13" in notices
    assert_same_run(run, keras_nli.fit(quick, out=tmp_path / "unbroken"))


def test_a_change_is_refused_and_named(corpus, text_run, tmp_path):
    run = shutil.copytree(text_run, tmp_path / "run")
    with pytest.raises(
        UserError, match=r"(?s)model\.units was 12, and is now 8.*train\.epochs was 3"
    ):
        keras_nli.fit(
            corpus / "text.yaml", ["model.units=8", "train.epochs=2"], out=run, resume=True
        )

    train = corpus / "train.jsonl"
    original = train.read_bytes()
    try:
        train.write_bytes(original.replace(b"dog", b"cow"))
        with pytest.raises(UserError, match=r"contents of data\.train"):
            keras_nli.fit(corpus / "text.yaml", out=run, resume=True)
    finally:
        train.write_bytes(original)
    assert (run / "tables.json").read_bytes() == (text_run / "tables.json").read_bytes()


def test_a_linear_schedule_spans_the_run_and_cannot_be_extended(quick, tmp_path):
    linear = ["train.schedule=linear", "train.learning_rate=0.01", "train.epochs=2"]
    run = keras_nli.fit(quick, linear, out=tmp_path / "run")
    halfway, end = (epoch["learning_rate"] for epoch in RunFolder(run).metrics()["epochs"])
    assert (halfway, end) == (pytest.approx(0.005, rel=0.15), 0)
    with pytest.raises(UserError, match=r"(?s)linear schedule fixes.*train\.epochs was 2"):
        keras_nli.fit(quick, [*linear, "train.epochs=3"], out=run, resume=True)


def test_a_truncated_model_is_named_and_rebuilt(corpus, text_run, tmp_path):
    run = shutil.copytree(text_run, tmp_path / "run")
    (run / "model.keras").write_bytes((run / "model.keras").read_bytes()[:-500])
    with pytest.raises(UserError, match=r"(?s)model\.keras is missing, truncated.*--resume"):
        keras_nli.load(run)
    keras_nli.fit(corpus / "text.yaml", out=run, resume=True)
    assert_same_run(run, text_run)


def test_nan_stops_a_longer_run_and_spares_its_best_model(quick, tmp_path, monkeypatch):
    run, train = keras_nli.fit(quick, out=tmp_path / "run"), Steps.train
    best = toy.weights_of(run)
    monkeypatch.setattr(
        Steps, "train", lambda self, shards, rate, scale: train(self, shards, np.nan, scale)
    )
    with pytest.raises(
        UserError, match=r"NaN or infinite after step 28\. The best model, of epoch \d, is intact"
    ):
        keras_nli.fit(quick, ["train.epochs=5"], out=run, resume=True)
    assert toy.identical(toy.weights_of(run), best)
    assert not json.loads((run / "run.json").read_text())["finished"]


def test_a_setback_restores_the_best_weights_and_keeps_the_moments(quick, tmp_path, monkeypatch):
    after_epoch = State.after_epoch

    def ever_worse(state, _, settings):
        return after_epoch(state, Scores(0.9 - state.epoch / 10, 1.0, 1.0), settings)

    monkeypatch.setattr(State, "after_epoch", ever_worse)
    run = keras_nli.fit(quick, ["train.schedule=halve_and_roll_back"], out=tmp_path / "run")
    epochs = json.loads((run / "metrics.json").read_text())["epochs"]
    assert [epoch["learning_rate"] for epoch in epochs] == [0.02, 0.02, 0.01]
    variables, best = toy.final_variables(run), toy.weights_of(run)
    assert all(
        any(w.shape == v.shape and (w == v).all() for v in variables[: -len(best)]) for w in best
    )
    assert any(v.shape == () and v == 27 for v in variables)  # The optimizer's step count.


@pytest.mark.slow
def test_ten_kills_at_random_moments(corpus, tmp_path):
    overrides = [
        "train.epochs=15",
        "train.patience=null",
        "train.checkpoint_minutes=0",
        "train.schedule=halve_and_roll_back",
    ]
    killer = toy.python(
        "-m", "tests.training.killer", corpus / "text.yaml", tmp_path / "killed", *overrides
    )
    steps = json.loads(toy.output_of(killer))
    assert len(steps) == 10
    assert len(set(steps)) > 5
    unbroken = keras_nli.fit(corpus / "text.yaml", overrides, out=tmp_path / "unbroken")
    assert_same_run(tmp_path / "killed", unbroken)
