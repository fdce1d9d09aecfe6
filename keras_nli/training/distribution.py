"""Chooses the `tf.distribute` strategy."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import tensorflow as tf

from keras_nli.backend.threads import share_cores
from keras_nli.errors import UserError
from keras_nli.training.devices import announce_devices


@dataclass(frozen=True)
class Cluster:
    """A distribution strategy, and whether this process is the chief, which writes the run."""

    strategy: tf.distribute.Strategy
    chief: bool = True

    @property
    def has_other_workers(self) -> bool:
        return self.strategy.cluster_resolver is not None

    @property
    def replica_ids(self) -> list[int]:
        """The replicas that this process feeds."""
        ids = self.strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        return [int(i) for i in self.strategy.experimental_local_results(ids)]


def join_cluster(name: str) -> Cluster:
    """Create the strategy. Call this before any other TensorFlow work, which fixes the devices."""
    share_cores()
    cluster = _choose_cluster(name)
    announce_devices(len(cluster.replica_ids), cluster.strategy.num_replicas_in_sync)
    return cluster


@contextmanager
def lost_workers_reported() -> Iterator[None]:
    """Turn TensorFlow's errors about a worker that has gone into a `UserError`."""
    try:
        yield
    except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
        raise UserError(
            "Another worker stopped or cannot be reached. Start every worker again with "
            f"--resume. ({error.message.splitlines()[0][:200]})"
        ) from None


def _choose_cluster(name: str) -> Cluster:
    gpus = tf.config.get_visible_devices("GPU")
    if name == "multi_worker" or (name == "auto" and os.environ.get("TF_CONFIG")):
        return _multi_worker()
    if name == "mirrored" or (name == "auto" and len(gpus) > 1):
        devices = tf.config.list_logical_devices("GPU" if gpus else "CPU")
        return Cluster(tf.distribute.MirroredStrategy([device.name for device in devices]))
    return Cluster(tf.distribute.get_strategy())


_joined: dict[str, Cluster] = {}


def _multi_worker() -> Cluster:
    text = os.environ.get("TF_CONFIG", "")
    if text not in _joined:  # A process can join its cluster only once.
        try:
            config = json.loads(text)
            first = "chief" if "chief" in config["cluster"] else "worker"
            chief = (config["task"]["type"], config["task"]["index"]) == (first, 0)
            _joined[text] = Cluster(tf.distribute.MultiWorkerMirroredStrategy(), chief)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f'TF_CONFIG must be JSON with a "cluster" and this "task" in it: {error!r}'
            ) from None
    return _joined[text]
