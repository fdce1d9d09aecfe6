"""Chooses how many threads each TensorFlow operation gets."""

import os
from contextlib import suppress

import tensorflow as tf

from keras_nli.limits import usable_cores


def share_cores(ways: int = 2) -> None:
    """Give each operation its share of the cores, unless a number has been chosen already.

    Most of our work comes in twos: both directions of a recurrence, or two batches. Operations
    that each spread over every core spend their time waiting for each other.
    """
    threading = tf.config.threading
    if threading.get_intra_op_parallelism_threads() or "TF_NUM_INTRAOP_THREADS" in os.environ:
        return
    cores = usable_cores()
    with suppress(RuntimeError):  # TensorFlow has already started, with its own default.
        threading.set_intra_op_parallelism_threads(max(1, cores // ways))
        if not threading.get_inter_op_parallelism_threads():
            # Its own default is the host's cores, whatever the container's quota.
            chosen = os.environ.get("TF_NUM_INTEROP_THREADS")
            threading.set_inter_op_parallelism_threads(0 if chosen else cores)
