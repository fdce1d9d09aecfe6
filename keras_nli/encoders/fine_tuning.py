"""Tells the trainer what it must know about pretrained encoders, whatever their family."""

from collections.abc import Iterable

import keras

from keras_nli.layers.transformers.network import SubwordNetwork
from keras_nli.recipe.schema import Recipe


def pretrained_variables(model: keras.Model) -> list[keras.Variable]:
    """The variables that `train.encoder_learning_rate` applies to."""
    return [variable for network in _networks(model) for variable in network.weights]


def changing_weights(model: keras.Model) -> list[keras.Variable]:
    """The model's weights, but for those of an encoder's frozen layers."""
    frozen = {id(variable) for variable in pretrained_variables(model) if not variable.trainable}
    return [weight for weight in model.weights if id(weight) not in frozen]


def subword_variables(model: keras.Model) -> list[keras.Variable]:
    """The subwords' vectors, which count as word vectors."""
    return [variable for network in _networks(model) for variable in network.pieces.weights]


def core_shares(recipes: Iterable[Recipe]) -> int:
    """How many operations should share the cores while these recipes train, for `share_cores`.

    An encoder's training step is one chain of large products, so each should have every core.
    """
    return 1 if all(recipe.text.encoder for recipe in recipes) else 2


def _networks(model: keras.Model) -> list[SubwordNetwork]:
    """The pretrained networks of a model, and of any models nested in it."""
    networks = []
    for layer in model.layers:
        if isinstance(layer, SubwordNetwork):
            networks.append(layer)
        elif isinstance(layer, keras.Model):
            networks += _networks(layer)
    return networks
