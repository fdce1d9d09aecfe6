"""NTI-SLSTM-LSTM with full tree matching: Munkhdalai and Yu 2016b."""

import keras
from keras.layers import Concatenate, Dense, Dropout
from pydantic import PositiveInt

from keras_nli.layers import BottomUp, LastAndEarlier, NodeAttention, RecurrentEncoder, TreeIndexer
from keras_nli.models.aligned_start import start_bilinear
from keras_nli.models.registry import Options, register
from keras_nli.models.task import Task, per_side
from keras_nli.recipe.schema import Rate


class NtiOptions(Options):
    """The options of `nti`.

    Attributes:
        units: The width of the trees' nodes, and of the LSTM that reads their matches.
        classifier_units: The width of the classifier's hidden layer.
        dropout: The dropout rate on the word vectors, on the nodes' matches and before the softmax
            layer.

    Example:
        >>> options = keras_nli.models.NtiOptions(units=150)
    """

    units: PositiveInt = 300
    classifier_units: PositiveInt = 1024
    dropout: Rate = 0.2


@register("nti")
def nti(task: Task, options: NtiOptions) -> keras.Model:
    """Index both sentences as balanced trees, and match each one's nodes against the other.

    Args:
        task: The sizes that come from the data.
        options: See `NtiOptions`.

    Returns:
        A model whose output `probabilities` is `[batch, classes]`. `premise_alignment` and
        `hypothesis_alignment`, `[batch, nodes, other nodes]`, are each tree's attention to the
        other.

    Example:
        >>> task = keras_nli.models.Task(classes=3, words=100, word_width=8)
        >>> options = keras_nli.models.NtiOptions(units=4)
        >>> model = keras_nli.models.nti(task, options)
        >>> list(model.input)
        ['hypothesis_balanced_tree', 'premise_balanced_tree']
    """
    drop, trees = Dropout(options.dropout), task.inputs("balanced_tree")
    # Leaves and inner nodes alternate, so every second node holds a word id.
    words = task.embed_ids([tree[:, ::2, 0] for tree in trees])
    nodes, _ = TreeIndexer(options.units, name="index")([[drop(x) for x in words], trees])

    # Every node of each tree attends to the nodes of the other.
    attend = NodeAttention(name="attention")
    premise, hypothesis = nodes
    premise_context, premise_weights = attend([hypothesis, premise])
    hypothesis_context, hypothesis_weights = attend([premise, hypothesis])
    start_bilinear(attend.ask)
    contexts, weights = [premise_context, hypothesis_context], [premise_weights, hypothesis_weights]

    # An LSTM reads the results from the leaves up, and its last state attends to its earlier ones.
    reorder = BottomUp(root=False)
    ordered = [reorder([drop(x), tree]) for x, tree in zip(contexts, trees, strict=True)]
    matches = RecurrentEncoder(options.units, name="match")(ordered)
    summaries = []
    for states in matches:
        summary, _ = attend(LastAndEarlier()(states))  # [batch, 1, units]
        summaries.append(summary[:, 0])

    hidden = Dense(options.classifier_units, "relu", name="hidden")(Concatenate()(summaries))
    outputs = {"probabilities": task.classify(drop(hidden)), **per_side("{}_alignment", weights)}
    return task.model("nti", outputs)
