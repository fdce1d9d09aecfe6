"""What happens beside a GPU, as far as a pretended one can show it."""

import os

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_nli import console
from keras_nli.cli.startup import start_tensorflow
from keras_nli.layers import RecurrentEncoder
from keras_nli.recipe.schema import Train
from keras_nli.training import devices
from keras_nli.training.distribution import Cluster, join_cluster
from keras_nli.training.steps import Steps


@pytest.fixture
def gpu(monkeypatch):
    """Makes Keras and our layers trace the graphs that they would trace for a GPU."""
    for name in ("get_visible_devices", "list_logical_devices", "list_physical_devices"):
        real = getattr(tf.config, name)
        monkeypatch.setattr(
            tf.config,
            name,
            lambda kind=None, real=real: ["a", "b"] if kind == "GPU" else real(kind),
        )


def takes_cudnn(function, *arguments):
    graph = tf.function(function, autograph=False).get_concrete_function(*arguments).graph
    return b"CudnnRNN" in graph.as_graph_def().SerializeToString()


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_our_recurrent_layer_takes_cudnn_except_under_xla(gpu, cell):
    layer, x = RecurrentEncoder(3, cell), tf.ones([2, 4, 3])
    layer.build(x.shape)
    assert not takes_cudnn(tf.function(layer, jit_compile=True, autograph=False), x)
    assert takes_cudnn(layer, x)


@pytest.mark.slow
def test_a_stock_lstm_trains_under_xla(gpu):
    words = keras.Input([None], dtype="int32", name="premise_words")
    state = keras.layers.LSTM(2)(keras.layers.Embedding(3, 2)(words))
    model = keras.Model({"premise_words": words}, {"probabilities": keras.ops.softmax(state)})
    inputs, ones = {"premise_words": np.ones((1, 3), np.int32)}, np.ones(1, np.float32)
    assert takes_cudnn(model, {"premise_words": tf.constant(inputs["premise_words"])})
    steps = Steps(model, Train(), Cluster(tf.distribute.get_strategy()), xla=True)
    shard = {"inputs": inputs, "target": np.float32([[1, 0]]), "share": ones, "weight": ones}
    first, second = (steps.train([shard], 0.1)["loss/total"] for _ in range(2))
    assert second < first


def notices_of_joining():
    with console.recording() as notices:
        join_cluster("single")
    return notices


def test_gpus_are_named(gpu, monkeypatch):
    details = {"device_name": "NVIDIA L4"}
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda device: details)
    assert notices_of_joining() == ["Using 1 × NVIDIA L4."]
    with console.recording() as notices:
        devices.announce_devices(2, 4)
    assert notices == ["Using 2 × NVIDIA L4, for 2 of 4 replicas."]


def test_an_unusable_gpu_is_pointed_out(monkeypatch, tmp_path):
    for name in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(tf.config, name, lambda kind: [])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(devices, "_PCI_DEVICES", tmp_path)
    card = tmp_path / "0000:01:00.0"
    card.mkdir()
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x040300\n")  # A sound device.
    assert notices_of_joining() == ["Using the CPU."]

    (card / "class").write_text("0x030200\n")
    assert "install NVIDIA's driver" in notices_of_joining()[1]

    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: NVIDIA L4 (UUID: GPU-1)'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert 'pip install ".[gpu]"' in notices_of_joining()[1]

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert notices_of_joining() == ["Using the CPU."]


def test_the_commands_let_gpu_memory_grow_unless_told_otherwise(monkeypatch):
    name = "TF_FORCE_GPU_ALLOW_GROWTH"
    monkeypatch.setenv(name, "false")
    start_tensorflow()
    assert os.environ[name] == "false"
    monkeypatch.delenv(name)
    start_tensorflow()
    assert os.environ[name] == "true"
