"""What the networks of all pretrained encoders share."""

from keras_nli.layers.base import Layer


class SubwordNetwork(Layer):
    """A transformer that reads a list of sentences as one sequence of subwords."""
