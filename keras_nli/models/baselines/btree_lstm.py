"""The btree-LSTM with composable networks: Paria et al. 2016."""

import keras
from keras.layers import Dropout
from pydantic import PositiveInt

from keras_nli.layers import (
    BottomUp,
    MaskedPooling,
    OperatorMixture,
    RecurrentEncoder,
    SoftAlignment,
    TokenFeatures,
    TreeLSTM,
)
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task
from keras_nli.recipe.schema import Rate


class BtreeLstmOptions(Options):
    """The options of `btree_lstm`.

    Attributes:
        units: The width of the tree-LSTM.
        operators: The number of small networks that compare a node with its aligned vector.
        operator_units: The width of each of those networks.
        aggregator_units: The width of the LSTM that reads the comparisons from the leaves up.
        dropout: The dropout rate on the word vectors, on the operators' input and before the
            softmax layer.

    Example:
        >>> options = keras_nli.models.BtreeLstmOptions(operators=5)
    """

    units: PositiveInt = 300
    operators: PositiveInt = 11
    operator_units: PositiveInt = 64
    aggregator_units: PositiveInt = 200
    dropout: Rate = 0.2


@register("btree_lstm")
def btree_lstm(task: Task, options: BtreeLstmOptions) -> keras.Model:
    """Align each hypothesis node with the premise's, apply operators, and aggregate up the tree.

    Args:
        task: The sizes that come from the data.
        options: See `BtreeLstmOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `hypothesis_alignment`,
        `[batch, hypothesis nodes, premise nodes]`, is each hypothesis node's attention to the
        premise's tree.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.BtreeLstmOptions(units=4)
        >>> model = keras_nli.models.btree_lstm(task, options)
        >>> list(model.input)
        ['hypothesis_balanced_tree', 'premise_balanced_tree']
    """
    drop, trees = Dropout(options.dropout), task.inputs("balanced_tree")
    words = task.embed_ids([tree[..., 0] for tree in trees])
    nodes, _ = TreeLSTM(options.units, name="encoder")([[drop(x) for x in words], trees])
    (_, aligned), (_, weights) = SoftAlignment()(nodes)

    operate = OperatorMixture(options.operators, options.operator_units, name="operators")
    compared = operate(drop(TokenFeatures()([nodes[1], aligned])))
    states = RecurrentEncoder(options.aggregator_units, name="aggregator")(
        BottomUp()([compared, trees[1]])
    )
    probabilities = task.classify(drop(MaskedPooling(["last"])(states)))
    return task.model(
        "btree_lstm", {"probabilities": probabilities, "hypothesis_alignment": weights}
    )
