"""Moves between padded sentences and their real tokens, so that padding costs nothing."""

from collections.abc import Callable, Sequence

import tensorflow as tf


def take(rows: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`rows[indices]`, with a dense gradient where `tf.gather` would give a sparse one."""

    @tf.custom_gradient
    def gather(rows: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        count = tf.shape(rows)[0]
        return tf.gather(rows, indices), lambda dy: tf.math.unsorted_segment_sum(dy, indices, count)

    return gather(rows)


def permute(rows: tf.Tensor, order: tf.Tensor) -> tf.Tensor:
    """`take` for a permutation, whose gradient is a cheaper gather."""

    @tf.custom_gradient
    def gather(rows: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        return tf.gather(rows, order), lambda dy: tf.gather(dy, tf.math.invert_permutation(order))

    return gather(rows)


def true_places(mask: tf.Tensor) -> tf.Tensor:
    """The indices at which the flattened mask is true."""
    return tf.cast(tf.where(tf.reshape(mask, [-1]))[:, 0], tf.int32)


class RealTokens:
    """The unmasked tokens of several padded batches, as one matrix in reading order."""

    def __init__(self, masks: Sequence[tf.Tensor]) -> None:
        self._shapes = [tf.shape(mask) for mask in masks]
        self._places = [tf.cast(tf.where(tf.reshape(mask, [-1])), tf.int32) for mask in masks]
        self.lengths = tf.concat([tf.reduce_sum(tf.cast(m, tf.int32), 1) for m in masks], 0)

    def pack(self, sentences: Sequence[tf.Tensor]) -> tf.Tensor:
        """`[batch, length, width]` each, to `[tokens, width]`."""
        rows = [tf.reshape(sentence, [-1, sentence.shape[-1]]) for sentence in sentences]
        return tf.concat([take(r, at[:, 0]) for r, at in zip(rows, self._places, strict=True)], 0)

    def unpack(self, tokens: tf.Tensor) -> list[tf.Tensor]:
        """The reverse of `pack`, with zeros for padding."""
        width = tokens.shape[-1]
        parts = tf.split(tokens, [tf.shape(at)[0] for at in self._places])
        return [
            tf.reshape(
                tf.scatter_nd(at, part, [shape[0] * shape[1], width]), [shape[0], shape[1], width]
            )
            for part, at, shape in zip(parts, self._places, self._shapes, strict=True)
        ]


class TimeSteps:
    """An order of real tokens in which a recurrent step reads one contiguous block.

    Sentences go longest first, so those still running at a step are a prefix of the step before.

    Attributes:
        sizes: The size of each step's block.
        forward, backward: For each place in that order, the token read in that direction.
    """

    def __init__(self, lengths: tf.Tensor) -> None:
        starts = tf.cumsum(lengths, exclusive=True)
        lengths, order = tf.math.top_k(lengths, tf.shape(lengths)[0])
        # At least one step, so that a batch of empty sentences needs no special case.
        running = tf.range(tf.maximum(tf.reduce_max(lengths), 1))[:, None] < lengths
        step, rank = tf.unstack(tf.cast(tf.where(running), tf.int32), num=2, axis=1)
        start = tf.gather(tf.gather(starts, order), rank)
        self.sizes = tf.reduce_sum(tf.cast(running, tf.int32), 1)
        self._starts = tf.cumsum(self.sizes, exclusive=True)
        self.forward = start + step
        self.backward = start + tf.gather(lengths, rank) - 1 - step

    def block(self, rows: tf.Tensor, step: tf.Tensor) -> tf.Tensor:
        return tf.slice(rows, [self._starts[step], 0], [self.sizes[step], rows.shape[1]])


def distinct(rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`(first, group)` such that `rows[first][group]` is `rows`, by 64-bit fingerprint."""
    keys, group = tf.unique(tf.bitcast(tf.fingerprint(rows), tf.int64))
    return tf.math.unsorted_segment_min(tf.range(tf.size(group)), group, tf.size(keys)), group
