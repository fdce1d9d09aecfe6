"""The toy recipe trains for 3 epochs of 9 batches, at a rate of 0.02."""

import csv
import logging
import random

import keras
import numpy as np
import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.runs.folder import RunFolder
from tests import toy

LOG_NAMES = {"loss", "accuracy", "val_loss", "val_accuracy", "val_macro_f1", "learning_rate"}


class Pruned(Exception):
    pass


def test_stock_callbacks_see_the_usual_logs_and_change_nothing(quick, tmp_path):
    history, batches = keras.callbacks.History(), []
    callbacks = [
        history,
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.ModelCheckpoint(
            tmp_path / "best.keras", "val_accuracy", save_best_only=True
        ),
        keras.callbacks.TensorBoard(tmp_path / "board"),
        keras.callbacks.TerminateOnNaN(),
        keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda i, logs: batches.append((i, logs))
        ),
    ]
    run = keras_nli.fit(quick, out=tmp_path / "run", callbacks=callbacks)

    metrics = keras_nli.read_metrics(run)
    assert set(history.history) == LOG_NAMES
    assert history.history == metrics["history"]
    assert metrics["best"]["val_accuracy"] == max(history.history["val_accuracy"])
    assert metrics["best"]["val_accuracy"] == keras_nli.evaluate(run)["toy"]["accuracy"]
    assert [i for i, _ in batches] == list(range(9)) * 3
    assert batches[-1][1]["loss"] == history.history["loss"][-1]
    with (tmp_path / "log.csv").open() as file:
        assert [row["epoch"] for row in csv.DictReader(file)] == ["0", "1", "2"]
    assert list(keras.saving.load_model(tmp_path / "best.keras").output) == ["probabilities"]

    without = keras_nli.fit(quick, out=tmp_path / "without")
    assert toy.identical(toy.final_variables(run), toy.final_variables(without))


@pytest.mark.parametrize("monitor", ["val_loss", "val_macro_f1"])
def test_early_stopping_finishes_the_run(quick, tmp_path, monitor):
    never_content = keras.callbacks.EarlyStopping(monitor, min_delta=10)
    run = keras_nli.fit(quick, out=tmp_path / "run", callbacks=[never_content])
    assert len(keras_nli.read_metrics(run)["epochs"]) == 2
    assert RunFolder(run).manifest().finished


def test_a_stop_in_mid_epoch_is_validated_and_final(quick, tmp_path):
    class Stop(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs):
            self.model.stop_training = batch == 3

    run = keras_nli.fit(quick, out=tmp_path / "run", callbacks=[Stop()])
    keras_nli.fit(quick, out=run, resume=True)
    assert [epoch["step"] for epoch in keras_nli.read_metrics(run)["epochs"]] == [4]


@pytest.mark.slow
def test_a_pruned_run_resumes_exactly_with_the_rate_that_a_callback_set(quick, tmp_path):
    def halving():
        return keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2)

    def prune(epoch, logs):
        raise Pruned

    with pytest.raises(Pruned):
        pruning = keras.callbacks.LambdaCallback(on_epoch_end=prune)
        keras_nli.fit(quick, out=tmp_path / "run", callbacks=[halving(), pruning])
    assert keras_nli.read_metrics(tmp_path / "run")["best_epoch"] == 1

    run = keras_nli.fit(quick, out=tmp_path / "run", resume=True, callbacks=[halving()])
    rates = keras_nli.read_metrics(run)["history"]["learning_rate"]
    assert rates == pytest.approx([0.01, 0.005, 0.0025])
    unbroken = keras_nli.fit(quick, out=tmp_path / "unbroken", callbacks=[halving()])
    assert toy.identical(toy.final_variables(run), toy.final_variables(unbroken))


def test_a_callbacks_rate_is_the_one_that_trains(quick, tmp_path):
    still = keras.callbacks.LearningRateScheduler(lambda epoch: 0.0 if epoch else 0.02)
    run = keras_nli.fit(quick, out=tmp_path / "run", callbacks=[still])
    assert len(set(keras_nli.read_metrics(run)["history"]["val_loss"])) == 1


@pytest.mark.parametrize(
    ("callback", "message"),
    [
        (keras.callbacks.EarlyStopping, "must be an instance of keras.callbacks.Callback"),
        (keras.callbacks.BackupAndRestore("unused"), "Pass resume=True"),
    ],
)
def test_what_cannot_work_is_refused_at_once(callback, message):
    with pytest.raises(UserError, match=message):
        keras_nli.fit("no such recipe", callbacks=[callback])


def test_each_level_has_logs_of_its_own(photo_run):
    best = keras_nli.read_metrics(photo_run)["best"]
    assert set(best) >= {*LOG_NAMES, "phrase_loss", "val_lexical_accuracy", "penalty_loss"}
    levels = ("lexical", "phrase", "sentence", "penalty")
    assert best["loss"] == pytest.approx(sum(best[f"{level}_loss"] for level in levels))


def test_the_callers_generators_logging_and_precision_are_left_alone(quick, tmp_path, monkeypatch):
    def draws_after(action):
        random.seed(5)
        np.random.seed(5)
        action()
        return random.random(), np.random.random()

    monkeypatch.setattr(logging.root, "handlers", [])
    keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        found = draws_after(lambda: keras_nli.fit(quick, ["train.max_steps=1"], out=tmp_path))
        assert keras.config.dtype_policy().name == "mixed_bfloat16"
    finally:
        keras.config.set_dtype_policy("float32")
    assert found == draws_after(lambda: None)
    assert logging.root.handlers == []
    assert keras.saving.load_model(tmp_path / "model.keras").layers[-2].compute_dtype == "float32"
