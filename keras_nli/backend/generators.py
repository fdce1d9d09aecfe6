"""Keeps Keras from advancing the caller's random generators."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def generators_left_alone() -> Iterator[None]:
    """Restore the global generators of Python and NumPy after this block.

    Keras draws a seed from Python's for each layer that it creates, even when it loads a model.
    """
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
