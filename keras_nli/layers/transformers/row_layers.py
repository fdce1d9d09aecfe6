"""Keras's dense and normalisation layers, with faster calls for a `[rows, width]` matrix."""

import keras
from keras import ops

from keras_nli.layers.kernels import rows, switch
from keras_nli.layers.masking import Tensor


class RowDense(keras.layers.Dense):
    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        if not switch.fast():
            return super().call(inputs)
        bias = None if self.bias is None else ops.convert_to_tensor(self.bias)
        return self.activation(rows.affine(inputs, ops.convert_to_tensor(self.kernel), bias))


class RowNormalization(keras.layers.LayerNormalization):
    def call(self, inputs: Tensor) -> Tensor:
        x, scale = ops.cast(inputs, self.variable_dtype), ops.convert_to_tensor(self.gamma)
        offset = ops.zeros_like(scale) if self.beta is None else ops.convert_to_tensor(self.beta)
        if switch.fast() and switch.forward_only():
            outputs = rows.normalise(x, scale, offset, self.epsilon)
        else:
            # Keras's own formula makes twice as many passes over the matrix.
            centred = x - ops.mean(x, axis=1, keepdims=True)
            variance = ops.mean(ops.square(centred), axis=1, keepdims=True)
            outputs = centred * ops.rsqrt(variance + self.epsilon) * scale + offset
        return ops.cast(outputs, self.compute_dtype)
