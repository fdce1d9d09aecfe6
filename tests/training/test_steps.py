"""Steps of a model with a sparse gradient and a penalty, on one device and on two."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_nli.layers import MaskedPooling, WordEmbedding
from keras_nli.recipe.schema import Train
from keras_nli.text.ragged import RaggedInputs
from keras_nli.training.dataset.batching import Batches
from keras_nli.training.dataset.preparation import Split
from keras_nli.training.distribution import Cluster, join_cluster
from keras_nli.training.steps import Steps
from tests import toy

LENGTHS = np.array([3, 4000, 5, 2, 3000, 4000, 7])
ROWS = np.arange(len(LENGTHS))


def make_steps(cluster, middle=keras.layers.Identity, xla=False, **settings):
    keras.utils.set_random_seed(0)
    with cluster.strategy.scope():
        words = keras.Input([None], dtype="int32", name="premise_words")
        vector = middle()(MaskedPooling(["mean"])(WordEmbedding(12, 4, 12)(words)))
        probabilities = keras.layers.Dense(2, "softmax")(vector)
        model = keras.Model({"premise_words": words}, {"probabilities": probabilities})
    return Steps(model, Train(**settings), cluster, xla)


def make_batches():
    words = np.repeat(ROWS + 5, LENGTHS)
    inputs = RaggedInputs({"premise_words": words}, {"premise_words": LENGTHS})
    split = Split(inputs, ROWS % 2, np.eye(2)[ROWS % 2], [])
    return Batches(split, ["premise_words"], len(ROWS), np.array([1.0, 3.0]))


def whole_batch(steps, rows=ROWS):
    replicas = steps.strategy.num_replicas_in_sync
    return [make_batches().shard(rows, replica, replicas) for replica in steps.replica_ids]


def variables(steps):
    """Every replica's copy of the weights and of the optimizer's state."""
    everything = [*steps.model.variables, *steps.optimizer.variables]
    local = steps.strategy.experimental_local_results
    return [copy.numpy() for variable in everything for copy in local(variable.value)]


def check_that_parts_add_up(cluster, **settings):
    whole, divided = (make_steps(cluster, l2=0.1, clip_norm=0.5, **settings) for _ in range(2))
    parts = make_batches().parts(ROWS, divided.replica_ids, cluster.strategy.num_replicas_in_sync)
    assert len(parts) > 2
    for _ in range(2):
        expected = whole.train(whole_batch(whole), 0.1)
        assert divided.train_in_parts(parts, 0.1) == pytest.approx(expected, rel=1e-3)
    for ours, theirs in zip(variables(divided), variables(whole), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def check_that_an_overflow_is_skipped(cluster):
    steps = make_steps(cluster, precision="mixed_float16")
    parts = make_batches().parts(ROWS, steps.replica_ids, cluster.strategy.num_replicas_in_sync)
    start = variables(steps)
    steps.train(whole_batch(steps), 0.1, 128.0)
    with_momentum = variables(steps)
    assert not toy.identical(start, with_momentum)
    assert not np.isfinite(steps.train(whole_batch(steps), 0.1, np.inf)["gradient_norm"])
    assert not np.isfinite(steps.train_in_parts(parts, 0.1, np.inf)["gradient_norm"])
    assert toy.identical(variables(steps), with_momentum)


@pytest.fixture
def one_device():
    return Cluster(tf.distribute.get_strategy())


@pytest.mark.parametrize("optimizer", ["lazy_adam", "sgd"])
def test_a_divided_batch_makes_the_whole_batchs_update(one_device, optimizer):
    check_that_parts_add_up(one_device, optimizer=optimizer)


def test_an_overflow_changes_neither_weights_nor_optimizer(one_device):
    check_that_an_overflow_is_skipped(one_device)


def test_batch_normalization_is_never_left_one_row(one_device):
    assert make_steps(one_device).min_rows == 1
    assert make_steps(one_device, keras.layers.BatchNormalization).min_rows == 8


@pytest.mark.slow
def test_the_same_on_two_devices():
    toy.output_of(toy.python("-m", "tests.training.test_steps"))


if __name__ == "__main__":
    logical = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_visible_devices([], "GPU")
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], logical)
    two_devices = join_cluster("mirrored")
    assert two_devices.replica_ids == [0, 1]
    check_that_parts_add_up(two_devices)
    check_that_an_overflow_is_skipped(two_devices)
