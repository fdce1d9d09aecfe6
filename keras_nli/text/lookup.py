"""Builds constant hash tables for lookups inside the graph."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf


def hash_table(entries: Mapping[Any, int], default: int, keys: tf.DType = tf.string) -> Any:
    """A constant hash table from strings to int32 values, or from int64 keys to int64 values."""
    values = tf.int32 if keys == tf.string else tf.int64
    # TensorFlow cannot initialise an empty table.
    entries = entries or {"" if keys == tf.string else 0: default}
    initializer = tf.lookup.KeyValueTensorInitializer(
        tf.constant(list(entries), keys), tf.constant(list(entries.values()), values)
    )
    return tf.lookup.StaticHashTable(initializer, default)
