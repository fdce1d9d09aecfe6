"""A transformer's operations on its `[rows, width]` matrix, in the forms that suit oneDNN."""

import tensorflow as tf


def affine(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None) -> tf.Tensor:
    """`x @ kernel + bias`, with the two operations kept apart.

    TensorFlow would fuse them into a oneDNN operation that is compiled anew for each number of
    rows, and that reads a large `[inputs, units]` kernel at about half the plain product's speed.
    Its optimizer does not look past `ensure_shape`.
    """
    product = tf.matmul(x, kernel)
    if bias is None:
        return product
    return tf.nn.bias_add(tf.ensure_shape(product, product.shape), bias)


def normalise(x: tf.Tensor, scale: tf.Tensor, offset: tf.Tensor, epsilon: float) -> tf.Tensor:
    """Layer normalisation, as a batch normalisation in which each row is a channel.

    TensorFlow recognises exactly this graph, and runs it as one pass of oneDNN's own kernel.
    """
    shape = tf.shape(x)
    rows = tf.stack([shape[0]])
    standardised, *_ = tf.raw_ops.FusedBatchNormV3(
        x=tf.reshape(x, [1, shape[0], x.shape[1], 1]),
        scale=tf.fill(rows, 1.0),
        offset=tf.fill(rows, 0.0),
        mean=tf.zeros([0]),
        variance=tf.zeros([0]),
        epsilon=epsilon,
        data_format="NCHW",
    )
    return tf.reshape(standardised, shape) * scale + offset
