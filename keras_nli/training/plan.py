"""Defines `Plan`, which the checks before training hand to the steps that follow."""

from dataclasses import dataclass

from keras_nli.encoders.encoder import Encoder
from keras_nli.recipe.schema import Recipe


@dataclass(frozen=True)
class Plan:
    """A recipe that has passed its checks, with what they found out about its model.

    Attributes:
        encoder: The pretrained encoder of `text.encoder`, whose weights have not been read yet.
        tensors: The names of the Keras model's inputs, such as `premise_words`.
        parameters: The approximate number of trainable parameters, without word vectors, or None
            if it depends on a backbone that has not been loaded yet.
        operations_a_token: Roughly what training on one token takes, in arithmetic.
        all_weights: With an encoder, the number of weights, frozen or not.
    """

    recipe: Recipe
    encoder: Encoder | None
    tensors: list[str]
    parameters: int | None = None
    operations_a_token: int = 0
    all_weights: int = 0
