"""How work is spread over a CPU's cores."""

import os
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import tensorflow as tf

from keras_nli.layers.kernels import switch

CPU = "/device:CPU:0"


def share_cores(ways: int = 2) -> None:
    """Give each operation its share of the cores, unless a number has been chosen already.

    Most of our work comes in twos: both directions of a recurrence, or two batches. Operations
    that each spread over every core spend their time waiting for each other.
    """
    threading = tf.config.threading
    if threading.get_intra_op_parallelism_threads() or "TF_NUM_INTRAOP_THREADS" in os.environ:
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(RuntimeError):  # TensorFlow has already started, with its own default.
        threading.set_intra_op_parallelism_threads(max(1, (cores or 1) // ways))


def on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """The usual executor hands operations between threads, which costs more than they do.

    This executor blocks for ever on a graph that is split over devices. An export may be loaded
    beside a GPU, so there the call and all that it runs are pinned to the CPU. `function` must
    read no variable, since a read runs wherever its variable is.
    """
    pinned = switch.exporting()

    def body() -> Any:
        # The bodies of loops inherit a device that is given as a function, but not one by name.
        with tf.compat.v1.device(lambda _: CPU) if pinned else nullcontext():
            return function(*arguments)

    graph = tf.function(body, autograph=False, experimental_attributes={"_noinline": True})
    with (
        tf.device(CPU) if pinned else nullcontext(),
        tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"),
    ):
        return graph()
