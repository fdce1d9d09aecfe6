"""What every public layer owes to someone else's Keras model."""

from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import ops
from numpy.linalg import norm

from keras_nli import layers as L
from tests.layers.cases import close, masked, model_of, noise, sentence

A, B, IMAGE = sentence("a"), sentence("b"), noise(6, 4)


def ids(x):
    """From 1 to 3 for real tokens, and 0 for padding."""
    return Ids()(x)


@keras.saving.register_keras_serializable("tests")
class Ids(keras.layers.Layer):
    def call(self, x):
        varied = 1 + ops.sum(ops.cast(x[..., :2] > 0, "int32"), -1)
        return ops.where(ops.any(x != 0, -1), varied, 0)


@keras.saving.register_keras_serializable("tests")
class LeftBranching(keras.layers.Layer):
    """A sentence's parse ((a b) c): a vector for each node, the tree, and its transitions."""

    def call(self, x):
        nodes = ops.repeat(x, 2, axis=1)
        doubled = ops.cast(ops.any(nodes != 0, -1), "int32")
        k = ops.cumsum(ops.ones_like(doubled), axis=1)  # Odd positions are leaves.
        real = ops.cast(k < ops.sum(doubled, 1, keepdims=True), "int32")
        inner = 1 - k % 2
        columns = [0 * k, inner * ops.maximum(k - 2, 1), inner * (k + 1), 1 + inner * k // 2]
        transitions = ops.where(k == 1, 1, 2 - inner)
        return nodes, ops.stack(columns, -1) * real[..., None], transitions * real


def parsed(x):
    nodes, tree, transitions = LeftBranching()(x)
    return SimpleNamespace(nodes=nodes, tree=tree, transitions=transitions)


def root_of(layer, x, tree):
    _, (root,) = layer([[x], [tree]])
    return root


def relations(a, b):
    """Two flags for each pair of words, in both directions."""
    a_to_b = ops.cast(a[:, :, None, :2] > b[:, None, :, :2], a.dtype)
    return a_to_b, ops.swapaxes(a_to_b, 1, 2)


def region_matches(words, regions):
    fixed = ops.reshape(regions, (-1, *IMAGE.shape[1:]))  # The layer has a weight for each region.
    matches, score, _ = L.WordRegionMatch(3, 5, dropout=0.0)([words, fixed])
    return ops.stack([ops.sum(matches, 1), score], -1)


def word_relations(a, b):
    """How many words of `b` have each relation to each word of `a`."""
    relate = L.WordRelations(4)
    relate.set_vocabulary(["", "happy", "unhappy", "glad"])
    a_to_b, _ = relate([ids(a), ids(b)])
    return L.TokenFeatures()([masked(a), ops.sum(a_to_b, 2)])


# From two unmasked sentences and a photo to masked tokens, or to a vector.
USES = {
    "AdditiveCell": lambda a, b, c: keras.layers.RNN(L.AdditiveCell(4))(masked(a)),
    "ContextGate": lambda a, b, c: L.ContextGate()([[c[:, 0], c[:, 1]], [c[:, 2], c[:, 3]]]),
    "DistanceAttention": lambda a, b, c: L.DistanceAttention(2, True)(masked(a)),
    "FeatureAttention": lambda a, b, c: L.FeatureAttention()(masked(a)),
    "GatedAttention": lambda a, b, c: L.GatedAttention(3)(masked(a))[0],
    "IntraAttention": lambda a, b, c: L.IntraAttention(1)([masked(a), masked(a)]),
    "AttentivePooling": lambda a, b, c: L.AttentivePooling(3)([masked(a), c[:, 0]])[0],
    "CharacterEncoder": lambda a, b, c: L.CharacterEncoder(4, 2, 3)(ops.stack([ids(a)] * 2, -1)),
    "CoAttention": lambda a, b, c: L.CoAttention()([masked(a), c])[0],
    "FuseGate": lambda a, b, c: L.FuseGate()([masked(a), masked(a)]),
    "HeuristicMatch": lambda a, b, c: L.HeuristicMatch(["p", "|p-h|"], "relu")([masked(a), a * 2]),
    "ImageEnhancedUnit": lambda a, b, c: L.ImageEnhancedUnit(3)(masked(a), image=c),
    "LocalInference": lambda a, b, c: L.LocalInference(3, True, "he_normal")(
        [masked(a), masked(b)]
    )[0][1],
    "MaskedPooling": lambda a, b, c: L.MaskedPooling(["last", "sum", "max"])(masked(a)),
    "MultiLevelEncoder": lambda a, b, c: L.MultiLevelEncoder(3)(masked(a))["sentence"],
    "NormPenalty": lambda a, b, c: L.NormPenalty(0.1)([c[:, 0] * c[:, 0]]),
    "RecurrentEncoder": lambda a, b, c: L.RecurrentEncoder(3, "lstm", True, True)(masked(a)),
    "SoftAlignment": lambda a, b, c: L.SoftAlignment()([masked(a), masked(b)])[0][0],
    "TokenFeatures": lambda a, b, c: L.TokenFeatures()([masked(a), ids(a)]),
    "BottomUp": lambda a, b, c: L.BottomUp()([parsed(a).nodes, parsed(a).tree]),
    "HashedFeatures": lambda a, b, c: L.HashedFeatures(2, 7, 0.1)([ids(a), ids(b)] * 2),
    "KnowledgeInference": lambda a, b, c: L.KnowledgeInference(3, 2.0, 3.0)(
        [masked(a), masked(b), *relations(a, b)]
    )[0][0],
    "LastAndEarlier": lambda a, b, c: L.LastAndEarlier()(masked(a))[0],
    "MatchLSTM": lambda a, b, c: L.MatchLSTM(3)([masked(a), masked(b)])[0],
    "MemoryLSTM": lambda a, b, c: L.MemoryLSTM(2)([masked(a), masked(b)]),
    "NodeAttention": lambda a, b, c: L.NodeAttention()([masked(a), masked(b)])[0],
    "OperatorMixture": lambda a, b, c: L.OperatorMixture(2, 3)(masked(a)),
    "OverlapFeatures": lambda a, b, c: L.OverlapFeatures()([ids(a), ids(b), ids(b)]),
    "RereadLSTM": lambda a, b, c: L.RereadLSTM(4, True)([masked(a), masked(b)])[0],
    "SemanticEncoder": lambda a, b, c: L.SemanticEncoder()([masked(a), masked(a)]),
    "StackEncoder": lambda a, b, c: L.StackEncoder(3)([masked(a), parsed(a).transitions]),
    "Transformer": lambda a, b, c: L.Transformer(4, 9, 2, 1, 2, 4, 6, 1e-3, 0.0)([ids(a), ids(b)])[
        1
    ][1],
    "TreeConvolution": lambda a, b, c: L.TreeConvolution(3, 2)([masked(a), ids(a) // 2, ids(a)]),
    "TreeIndexer": lambda a, b, c: root_of(L.TreeIndexer(3), masked(a), parsed(a).tree),
    "TreeLSTM": lambda a, b, c: root_of(L.TreeLSTM(3), parsed(a).nodes, parsed(a).tree),
    "RegionNormalization": lambda a, b, c: L.RegionNormalization(4)(c),
    "WordRegionMatch": lambda a, b, c: region_matches(masked(a), c),
    "WordRelations": lambda a, b, c: word_relations(a, b),
    "WordByWordAttention": lambda a, b, c: L.WordByWordAttention(4)([masked(a), masked(b)])[0],
    "WordEmbedding": lambda a, b, c: L.WordEmbedding(4, 3, 3)(ids(a)),
}


INPUTS = [A, B, IMAGE]
# These have no weights to train, and read only integers.
WITHOUT_GRADIENTS = {"OverlapFeatures", "WordRelations"}


def pooled(name, policy="float32"):
    """A model of the layer's pooled output. Nothing reaches that output except through it."""

    def wire(a, b, c):
        x = USES[name](a, b, c)
        x = L.MaskedPooling(["mean", "last"])(x) if len(x.shape) == 3 else x
        return ops.cast(x, "float32")

    keras.config.set_dtype_policy(policy)
    try:
        return model_of(wire, *INPUTS)
    finally:
        keras.config.set_dtype_policy("float32")


def learning_weights(model):
    """The trainable weights, except the bias of attention's keys, which cancels in the softmax."""
    return [weight for weight in model.trainable_weights if not weight.path.endswith("key/bias")]


def output_and_gradients(model):
    """The gradients of each trainable weight or, if there are none, of all inputs together."""
    inputs = [tf.constant(x) for x in INPUTS]
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        output = model(inputs)
        loss = tf.reduce_sum(output * noise(output.shape[1]))
    sources = [weight.value for weight in learning_weights(model)]
    found = tape.gradient(loss, sources or inputs, unconnected_gradients="zero")
    gradients = [tf.convert_to_tensor(gradient).numpy().ravel() for gradient in found]
    if sources:
        return output.numpy(), gradients
    return output.numpy(), [np.concatenate(gradients)]


def test_every_layer_is_covered():
    assert set(USES) == set(L.__all__) - {"BlockOrthogonal"}


@pytest.mark.parametrize("name", USES)
def test_ignores_padding_and_reloads(name, tmp_path):
    model = pooled(name)
    expected = model(INPUTS)
    assert not np.allclose(expected[0], expected[1])
    close(model([A[1:2, :2], B[1:2], IMAGE[1:2]]), expected[1:2])
    close(model([A[2:, :1], B[2:, :1], IMAGE[2:]]), expected[2:])
    assert np.isfinite(model([A * 0, B * 0, IMAGE])).all()

    model.save(tmp_path / "model.keras")
    close(keras.saving.load_model(tmp_path / "model.keras")(INPUTS), expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", USES)
def test_mixed_precision_gives_the_outputs_and_gradients_of_float32(name):
    mixed = pooled(name, "mixed_float16")
    assert "float16" in {layer.compute_dtype for layer in mixed.layers}
    output, gradients = output_and_gradients(mixed)
    exact_output, exact_gradients = output_and_gradients(pooled(name))

    assert norm(output - exact_output) < 0.01 * norm(exact_output)
    if name not in WITHOUT_GRADIENTS:
        # Rounding errors are on the scale of the largest gradient, also in the small ones.
        rounding = 0.001 * max(map(norm, exact_gradients))
        for gradient, exact in zip(gradients, exact_gradients, strict=True):
            assert gradient.any()
            assert norm(gradient - exact) < 0.05 * norm(exact) + rounding


@pytest.mark.slow
@pytest.mark.parametrize("name", USES)
def test_fit_in_mixed_precision_moves_every_weight(name):
    layer = pooled(name, "mixed_float16")
    head = keras.layers.Dense(2, kernel_initializer=keras.initializers.GlorotUniform(seed=0))
    model = keras.Model(layer.inputs, head(layer.outputs[0]))
    before = [weight.numpy() for weight in learning_weights(model)]
    model.compile(keras.optimizers.Adam(0.001), "mse", auto_scale_loss=False)
    losses = model.fit(INPUTS, noise(2), epochs=3, verbose=0).history["loss"]

    assert losses[-1] < losses[0]
    for weight, old in zip(learning_weights(model), before, strict=True):
        assert (weight.numpy() != old).any(), weight.path


def test_each_gate_is_orthogonal_and_its_own():
    gates = np.split(np.array(L.BlockOrthogonal(4)((6, 24))), 4, axis=1)
    for gate in gates:
        close(gate.T @ gate, np.eye(6))
    assert not np.allclose(gates[0], gates[1])


def test_a_wrong_argument_is_named():
    with pytest.raises(ValueError, match=r"`cell` must be one of .* Received: 'rnn'"):
        L.RecurrentEncoder(3, "rnn")
