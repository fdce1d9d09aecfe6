"""Exports and runs in awkward places, and beside other exports."""

import errno
import resource
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing import event_multiplexer

import keras_nli
from keras_nli import storage
from keras_nli.exporting.saved_model import folder, warmup
from keras_nli.exporting.saved_model.folder import reserve_version
from keras_nli.images.backbone import Backbone, Pixels
from keras_nli.training.summaries import Summaries
from tests import toy

GLOBS = ["m [1]", "what? *", "back\\slash"]


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_a_second_export_waits_for_a_live_one_and_leaves_it_alone(tmp_path, monkeypatch):
    waiting, reserved = threading.Event(), []
    monkeypatch.setattr(folder, "notice", lambda message: waiting.set())

    def second_export():
        with reserve_version(tmp_path, None) as target:
            reserved.append(target.name)

    second = threading.Thread(target=second_export)
    with reserve_version(tmp_path, None) as target, storage.atomic(target) as scratch:
        scratch.mkdir()
        second.start()
        assert waiting.wait(60)
        assert scratch.exists()
    second.join()
    assert (names(tmp_path), reserved) == (["1"], ["2"])


@pytest.mark.slow
def test_a_full_disk_is_one_line_and_leaves_nothing(text_run, tmp_path, monkeypatch):
    def write_to_a_full_disk(*arguments):
        with tf.io.TFRecordWriter("/dev/full") as writer:
            writer.write(b"request")

    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    monkeypatch.setattr(warmup, "write", write_to_a_full_disk)
    result = toy.invoke("export", text_run, tmp_path)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, "No space left" in line, str(tmp_path) in line) == (1, True, True)
    assert names(tmp_path) == []


@pytest.mark.slow
def test_a_failed_write_of_the_variables_is_an_os_error(text_run, tmp_path, monkeypatch):
    save, limits = tf.saved_model.save, resource.getrlimit(resource.RLIMIT_FSIZE)

    def save_with_little_room(*arguments):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            save(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr(tf.saved_model, "save", save_with_little_room)
    with pytest.raises(OSError, match="File too large") as raised:
        keras_nli.export(text_run, tmp_path)
    assert (raised.value.errno, names(tmp_path)) == (errno.EFBIG, [])


@pytest.mark.parametrize("name", GLOBS)
def test_a_saved_model_backbone_opens_under_a_glob_pattern(name, tmp_path):
    module = tf.Module()
    module.scale = tf.Variable([3.0, 4.0, 0.0])
    module.__call__ = tf.function(
        lambda x: x * module.scale, [tf.TensorSpec([None, 2, 2, 3])], autograph=False
    )
    tf.saved_model.save(module, str(tmp_path / name / "network"))
    backbone = Backbone(tmp_path / name / "network", Pixels(2))
    np.testing.assert_array_equal(backbone.network(tf.ones([1, 2, 2, 3]))[0, 0, 0], [3, 4, 0])


def test_tensorboard_finds_logs_under_a_glob_pattern(tmp_path):
    logs = tmp_path / "run [1]" / "tensorboard"
    Summaries(logs).scalars("train", {"loss": 1.0}, 1)
    reader = event_multiplexer.EventMultiplexer().AddRunsFromDirectory(str(logs)).Reload()
    assert reader.Runs()["train"]["tensors"] == ["loss"]
