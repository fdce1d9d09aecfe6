"""Decides, while a graph is traced, which path the layers take."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import keras
import tensorflow as tf


@dataclass(frozen=True)
class _Mode:
    plain: bool = False
    on_cpu: bool = False
    exporting: bool = False
    forward_only: bool = False


# A global, not a context variable: tf.distribute traces its replicas in other threads.
_mode = _Mode()


@contextmanager
def tracing(**changes: bool) -> Iterator[None]:
    """Change how graphs traced inside this block are made.

    Args:
        plain: Use stock Keras operations only.
        on_cpu: The graph will run on the CPU, even if there is a GPU.
        exporting: The weights are final, and the graph must run on any CPU.
        forward_only: No gradient will be taken, so repeated inputs may be computed once.
    """
    global _mode
    before, _mode = _mode, replace(_mode, **changes)
    try:
        yield
    finally:
        _mode = before


def fast() -> bool:
    """Whether to use the kernels. Their shapes depend on the data, which XLA does not allow."""
    return (
        not _mode.plain
        and keras.backend.backend() == "tensorflow"
        and not under_xla()
        and (_mode.on_cpu or _mode.exporting or not tf.config.get_visible_devices("GPU"))
    )


def under_xla() -> bool:
    return tf.__internal__.get_enclosing_xla_context() is not None


def exporting() -> bool:
    return _mode.exporting


def from_weights(function: Callable[[], list[tf.Tensor]]) -> list[tf.Tensor]:
    """Tensors that depend on weights alone. An export computes them once, not for each request."""
    if not _mode.exporting:
        return function()
    with tf.init_scope():
        values = [tensor.numpy() for tensor in function()]
    return [tf.constant(value) for value in values]


def forward_only() -> bool:
    return _mode.forward_only
