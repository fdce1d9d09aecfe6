"""Keeps TensorFlow from configuring the caller's logging."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def root_logger_left_alone() -> Iterator[None]:
    """Stop absl, which TensorFlow logs through, from adding a handler to the root logger.

    absl does so when there is none, and the caller's own `logging.basicConfig` would then do
    nothing. The temporary handler added here is the one that Python uses when there is none.
    """
    if logging.root.handlers:
        yield
        return
    handler = logging.lastResort or logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
