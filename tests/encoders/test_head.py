"""A classifier starts from the pretrained head wherever their classes can be matched."""

import keras
import numpy as np
import pytest
from safetensors.numpy import load_file

from keras_nli.encoders.families import open_encoder
from tests.encoders import tiny


def start(tmp_path, theirs, ours, suffix=""):
    """The head's weights and the new classifier's. In each, the last row is the bias."""
    folder = tiny.write_encoder(tmp_path / "model", head=True, id2label=dict(enumerate(theirs)))
    layer = keras.layers.Dense(len(ours), kernel_initializer="zeros")
    layer.build((None, tiny.WIDTH))
    encoder = open_encoder(f"{folder}{suffix}")
    for _ in range(2):  # A notice is given once, however often the model is built.
        encoder.head.start(layer, ours)
    tensors = load_file(folder / "model.safetensors")
    head = np.vstack([tensors["classifier.weight"].T, tensors["classifier.bias"]])
    return head, np.vstack(layer.get_weights())


@pytest.mark.parametrize(
    ("theirs", "ours", "suffix", "order"),
    [
        (tiny.LABELS, ["entailment", "neutral", "contradiction"], "", [1, 2, 0]),
        (["non-entailment", "ENTAILMENT"], ["entailment", "not_entailment"], "", [1, 0]),
        (["LABEL_0", "LABEL_1"], ["no", "yes"], ":labels=yes,no", [1, 0]),
    ],
)
def test_the_same_classes_are_matched_by_meaning(tmp_path, capsys, theirs, ours, suffix, order):
    head, started = start(tmp_path, theirs, ours, suffix)
    np.testing.assert_array_equal(started, head[:, order])
    assert capsys.readouterr().err == ""


def test_two_classes_start_from_a_head_of_three(tmp_path, capsys):
    head, started = start(tmp_path, tiny.LABELS, ["entailment", "not_entailment"])
    contradiction, entailment, neutral = head.T
    merged = (contradiction + neutral) / 2
    merged[-1] += np.log(2)
    np.testing.assert_allclose(started.T, [entailment, merged], atol=1e-6)
    assert capsys.readouterr().err.count("start from the head") == 1


def test_a_class_that_the_data_lacks_is_left_out(tmp_path, capsys):
    head, started = start(tmp_path, tiny.LABELS, ["entailment", "neutral"])
    np.testing.assert_array_equal(started, head[:, 1:])
    assert "start from the head" in capsys.readouterr().err


def test_three_classes_start_from_a_head_of_two_and_share_its_probability(tmp_path):
    ours = ["entailment", "neutral", "contradiction"]
    head, started = start(tmp_path, ["entailment", "not_entailment"], ours)
    state = np.append(np.random.default_rng(0).normal(size=tiny.WIDTH), 1)
    entailment, other = np.exp(state @ head)
    np.testing.assert_allclose(np.exp(state @ started), [entailment, other / 2, other / 2], 1e-5)


@pytest.mark.parametrize(
    ("theirs", "message"),
    [(["LABEL_0", "LABEL_1"], ":labels=A,B"), (["LABEL_0"], "gives one score")],
)
def test_a_head_is_never_dropped_without_a_notice(tmp_path, capsys, theirs, message):
    _, started = start(tmp_path, theirs, ["entailment", "neutral"])
    assert not started.any()
    said = " ".join(capsys.readouterr().err.split())
    assert said.count("a new head is trained") == 1
    assert message in said
