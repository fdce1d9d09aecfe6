"""Runs a graph of many small operations on one thread."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import tensorflow as tf

from keras_nli.layers.kernels import switch

CPU = "/device:CPU:0"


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
