"""130 pairs in batches of 43 leave odd batches, and a last one of a single pair."""

import json
import socket
import subprocess

import pytest

import keras_nli
from keras_nli import UserError
from keras_nli.runs.folder import RunFolder
from keras_nli.training.distribution import join_cluster
from tests import toy

SETTINGS = [
    "model.dropout=0.0",
    "train.batch_size=43",
    "train.clip_norm=0.01",
    "train.checkpoint_minutes=0",
]


def losses(run):
    epochs = RunFolder(run).metrics()["epochs"]
    return [x for e in epochs for x in (e["train"]["loss/total"], e["validation"]["loss/model"])]


@pytest.fixture(scope="module")
def alone(corpus, tmp_path_factory):
    return losses(
        keras_nli.fit(corpus / "text.yaml", SETTINGS, out=tmp_path_factory.mktemp("alone"))
    )


def worker(corpus, run, *overrides, **env):
    return toy.python(
        "-m", "tests.training.worker", corpus / "text.yaml", run, *SETTINGS, *overrides, env=env
    )


def cluster(corpus, runs, die_at="0"):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]
    configs = [
        {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": i}} for i in (0, 1)
    ]
    return [
        worker(corpus, run, TF_CONFIG=json.dumps(config), DIE_AT=step)
        for run, config, step in zip(runs, configs, ["0", die_at], strict=True)
    ]


@pytest.mark.slow
def test_two_devices(corpus, tmp_path, alone):
    first, second = json.loads(
        toy.output_of(worker(corpus, tmp_path, "train.strategy=mirrored", DEVICES="2"))
    )
    assert first == second
    assert losses(tmp_path) == pytest.approx(alone, rel=1e-3)


@pytest.mark.slow
def test_two_devices_with_dropout_batch_norm_and_a_stock_optimizer(corpus, tmp_path):
    model = "model={name: lstm, units: 4, classifier_units: 8}"
    overrides = ["train.strategy=mirrored", model, "train.optimizer=rmsprop"]
    first, second = json.loads(toy.output_of(worker(corpus, tmp_path, *overrides, DEVICES="2")))
    assert first == second


@pytest.mark.slow
def test_two_workers_of_which_only_the_chief_writes(corpus, tmp_path, alone):
    first, second = map(toy.output_of, cluster(corpus, [tmp_path / "chief", tmp_path / "other"]))
    assert first == second
    assert not (tmp_path / "other").exists()
    assert losses(tmp_path / "chief") == pytest.approx(alone, rel=1e-3)


@pytest.mark.slow
def test_a_killed_workers_job_resumes(corpus, tmp_path, alone):
    chief, victim = cluster(corpus, [tmp_path] * 2, die_at="6")
    victim.communicate(timeout=600)
    try:
        assert "--resume" in chief.communicate(timeout=120)[1]
    except subprocess.TimeoutExpired:
        chief.kill()
        raise
    assert not RunFolder(tmp_path).manifest().finished

    restarted = [process.communicate(timeout=600) for process in cluster(corpus, [tmp_path] * 2)]
    assert all("Resuming after step" in errors for _, errors in restarted)
    assert restarted[0][0] == restarted[1][0]
    assert losses(tmp_path) == pytest.approx(alone, rel=1e-3)


def test_a_broken_tf_config_is_named(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", "{")
    with pytest.raises(UserError, match="TF_CONFIG must be JSON"):
        join_cluster("auto")


@pytest.mark.slow
@pytest.mark.parametrize(("model", "threads"), [("esim", 4), ("cross_encoder", 8)])
def test_an_operation_gets_half_of_the_cores_or_a_transformers_all(corpus, encoder, model, threads):
    script = """
import sys, keras_nli, tensorflow as tf
from keras_nli.backend import threads
threads.usable_cores = lambda: 8
keras_nli.fit(sys.argv[1], sys.argv[2:], dry_run=True)
print(tf.config.threading.get_intra_op_parallelism_threads())
"""
    settings = [f"model={{name: {model}}}"] + [f"text.encoder={encoder}"] * (model != "esim")
    assert int(toy.output_of(toy.python("-c", script, corpus / "text.yaml", *settings))) == threads
