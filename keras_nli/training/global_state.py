"""Keeps training and the calling program from changing each other's global settings."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from keras_nli.backend.generators import generators_left_alone
from keras_nli.backend.precision import dtype_policy
from keras_nli.backend.root_logger import root_logger_left_alone


@contextmanager
def isolated() -> Iterator[None]:
    """Work in float32, and then restore the caller's dtype policy and random generators."""
    with generators_left_alone(), dtype_policy("float32"), root_logger_left_alone():
        yield


def seed_new_layers(seed: int) -> None:
    """Fix the initial weights and the dropout of the layers that are created from now on.

    Keras draws each initializer's and each layer's own seed from Python's generator.
    `keras.utils.set_random_seed` would also reset the global generators of TensorFlow and Keras,
    which training does not use and which have no public way to be restored.
    """
    random.seed(seed)
    np.random.seed(seed)
