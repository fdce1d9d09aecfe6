"""Padded sentences, and a way to run a layer on them with weights that are not zero."""

import keras
import numpy as np

LENGTHS = {"a": [5, 2, 1], "b": [3, 4, 1]}


def sentence(name, width=4):
    """Zero past each row's length, which is what `Masking` looks for."""
    lengths = np.array(LENGTHS[name])
    x = np.random.default_rng(ord(name)).normal(size=(3, lengths.max(), width))
    return (x * (np.arange(lengths.max()) < lengths[:, None])[..., None]).astype("float32")


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=(3, *shape)).astype("float32")


def masked(x):
    """Keras's mask, and rubbish in the padding, so that a layer that reads it is found out."""
    return Rubbish()(keras.layers.Masking()(x))


@keras.saving.register_keras_serializable("tests")
class Rubbish(keras.layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.supports_masking = True

    def call(self, x, mask=None):
        return x if mask is None else keras.ops.where(mask[..., None], x, 7.0)


def model_of(function, *arrays):
    inputs = [
        keras.Input((None, *x.shape[2:]) if x.ndim > 2 else x.shape[1:], dtype=x.dtype.name)
        for x in arrays
    ]
    model = keras.Model(inputs, function(*inputs))
    random = np.random.default_rng(0)
    for weight in model.weights:
        if weight.dtype == "float32":
            weight.assign(random.normal(0, 0.5, weight.shape))
    return model


def run(function, *arrays):
    return keras.tree.map_structure(np.array, model_of(function, *arrays)(list(arrays)))


def rows(name, *arrays):
    """Each row's real tokens, of each array."""
    for i, length in enumerate(LENGTHS[name]):
        yield i, *(x[i, :length] for x in arrays)


def close(actual, expected, tolerance=2e-5):
    np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=1e-4)
