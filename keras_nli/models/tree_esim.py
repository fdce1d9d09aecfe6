"""ESIM with tree-LSTMs in place of its BiLSTMs: the syntactic half of HIM (Chen et al. 2017)."""

from typing import Literal

import keras
from keras.layers import Concatenate, Dropout
from pydantic import PositiveInt

from keras_nli.layers import LocalInference, MaskedPooling, TreeLSTM
from keras_nli.models.heads import esim_head, esim_initializer
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class TreeEsimOptions(Options):
    """The options of `tree_esim`.

    Attributes:
        units: The width of each tree-LSTM, of the comparisons, and of the classifier's hidden
            layer.
        dropout: The dropout rate on the word vectors, and before each of the classifier's two
            layers.
        train_vectors: Whether to train pretrained word vectors further. Random ones are always
            trained.
        trees: `syntactic` uses the run's parser, which is learned from the training file's binary
            parses. `balanced` merges neighbours pairwise, and needs no parses.

    Example:
        >>> options = keras_nli.models.TreeEsimOptions(trees="balanced")
    """

    units: PositiveInt = 300
    dropout: Rate = 0.5
    train_vectors: bool = True
    trees: Literal["syntactic", "balanced"] = "syntactic"


@register("tree_esim")
def tree_esim(task: Task, options: TreeEsimOptions) -> keras.Model:
    """Encode both trees, align all their nodes, compare, and compose up the same trees.

    Args:
        task: The sizes that come from the data.
        options: See `TreeEsimOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_alignment` and
        `hypothesis_alignment`, `[batch, nodes, other nodes]`, are each tree's attention to the
        other.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.TreeEsimOptions(units=4)
        >>> model = keras_nli.models.tree_esim(task, options)
        >>> list(model.input)
        ['hypothesis_tree', 'premise_tree']
    """
    units, drop = options.units, Dropout(options.dropout)
    trees = task.inputs("tree" if options.trees == "syntactic" else "balanced_tree")

    # Leaves get word vectors, and inner nodes share one vector: [batch, nodes, units]
    words = task.embed_ids([tree[..., 0] for tree in trees], options.train_vectors)
    encoded, _ = TreeLSTM(units, name="encoding")([[drop(x) for x in words], trees])

    local = LocalInference(
        units, kernel_initializer=esim_initializer(units), name="local_inference"
    )
    compared, alignment = local(encoded)
    composed, roots = TreeLSTM(units, name="composition")([compared, trees])

    pool = MaskedPooling(["max", "mean"])
    v = Concatenate()([*roots, *(pool(x) for x in composed)])  # [batch, 6 * units]
    outputs = {
        "probabilities": esim_head(task, v, units, drop),
        **per_side("{}_alignment", alignment),
    }
    return task.model("tree_esim", outputs)
