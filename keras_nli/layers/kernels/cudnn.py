"""Keeps cuDNN out of the graphs that cannot run it."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras


@contextmanager
def without_cudnn(layer: keras.layers.Layer) -> Iterator[None]:
    """Inside this block, every stock LSTM and GRU within `layer` takes its plain loop.

    Keras chooses cuDNN whenever the process has a GPU, even under XLA, which cannot compile it,
    and in a graph that is meant for a CPU. A `.keras` file does not record `use_cudnn`.
    """
    before = [(x, x.use_cudnn) for x in layer._flatten_layers() if hasattr(x, "use_cudnn")]
    for rnn, _ in before:
        rnn.use_cudnn = False
    try:
        yield
    finally:
        for rnn, setting in before:
            rnn.use_cudnn = setting
