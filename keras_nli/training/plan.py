"""Defines `Plan`, which the checks before training hand to the steps that follow."""

from dataclasses import dataclass

from keras_nli.encoders.encoder import Encoder
from keras_nli.recipe.schema import Recipe


@dataclass(frozen=True)
class Plan:
    """A recipe that has passed its checks, with what they found out about its model.

    Attributes:
        encoder: The pretrained encoder of `text.encoder`, whose weights have not been read yet.
        inputs: The names of the model's inputs.
        parameters: The approximate number of trainable parameters, without word vectors.
    """

    recipe: Recipe
    encoder: Encoder | None
    inputs: list[str]
    parameters: int
