"""Every family computes what Transformers does, and behaves as a Keras layer should."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_nli.backend.precision import dtype_policy
from keras_nli.encoders.families import FAMILIES, open_encoder
from keras_nli.encoders.fine_tuning import pretrained_variables, subword_variables
from keras_nli.layers.kernels import switch
from keras_nli.layers.transformers.modernbert import ModernBertNetwork
from keras_nli.models import CrossEncoderOptions, Task, cross_encoder
from tests.encoders import recorded
from tests.layers.cases import close

EXPECTED = json.loads(recorded.FILE.read_text())
# One case for each class of network.
NETWORKS = ["bert", "deberta", "bart", "modernbert"]
PREMISES, HYPOTHESES = recorded.inputs()
INPUTS = {"premise_pieces": PREMISES, "hypothesis_pieces": HYPOTHESES}


@pytest.fixture
def encoder(case, tmp_path):
    return open_encoder(str(recorded.write(tmp_path / "encoder", case)))


def classifier(encoder, policy="float32", **options):
    task = Task(classes=3, words=2, labels=encoder.head.labels, encoder=encoder)
    with dtype_policy(policy):
        return cross_encoder(task, CrossEncoderOptions(**options))


def gradients(model):
    with tf.GradientTape() as tape:
        loss = -tf.reduce_sum(tf.math.log(model(INPUTS, training=True)["probabilities"][:, 0]))
    found = tape.gradient(loss, [variable.value for variable in model.trainable_variables])
    return [tf.convert_to_tensor(gradient) for gradient in found]


def test_every_family_is_recorded():
    assert {case["kind"] for case in recorded.CASES.values()} == set(FAMILIES)


@pytest.mark.parametrize("case", recorded.CASES)
def test_probabilities_and_states_are_those_of_transformers(case, encoder):
    model = classifier(encoder)
    with switch.tracing(forward_only=True):  # As in prediction, where operations are fused.
        found = tf.function(model, autograph=False)(INPUTS)
    close(found["probabilities"], EXPECTED[case]["probabilities"], 1e-5)

    _, states = encoder.transformer(dropout=0.0, return_states=True)([PREMISES, HYPOTHESES])
    states, real = np.concatenate(states, 1), np.concatenate([PREMISES, HYPOTHESES], 1) > 0
    close(recorded.digest(states[real]), np.concatenate(EXPECTED[case]["states"]), 1e-4)
    assert not states[~real].any()


def test_modernbert_turns_its_last_position_by_the_angles_of_transformers():
    network = ModernBertNetwork(pieces=8, blocks=1, heads=1, width=64, inner_width=8)
    view = network._view(tf.constant([8191]), 160_000.0, tf.constant([[[True]]]))
    recorded_sines = [-0.76301, 0.28097, 0.29464, -0.55055, -0.01471, 0.289, -0.83427, -0.97082]
    close(view.sin[0, 32:40], recorded_sines, 1e-5)


@pytest.mark.parametrize("case", NETWORKS)
def test_the_plain_path_of_a_gpu_gives_the_same_outputs_and_gradients(case, encoder):
    model = classifier(encoder, dropout=0.0)
    with switch.tracing(plain=True):
        close(model(INPUTS)["probabilities"], EXPECTED[case]["probabilities"], 1e-5)
        plain = gradients(model)
    for variable, fast, expected in zip(model.weights, gradients(model), plain, strict=True):
        close(fast, expected, 1e-4)
        assert np.any(fast) or variable.path.endswith("key/bias"), variable.path


@pytest.mark.parametrize("case", NETWORKS)
def test_a_saved_model_gives_the_same_answers_and_a_blank_row_disturbs_none(
    case, encoder, tmp_path
):
    classifier(encoder).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    with_blank = {name: np.insert(ids, 1, 0, axis=0) for name, ids in INPUTS.items()}
    probabilities = model(with_blank)["probabilities"].numpy()
    close(np.delete(probabilities, 1, 0), EXPECTED[case]["probabilities"], 1e-5)
    assert np.isfinite(probabilities).all()

    network = model.get_layer("transformer")
    assert len(pretrained_variables(model)) == len(network.weights) > 10
    assert [variable.shape for variable in subword_variables(model)] == [(41, 16)]


@pytest.mark.parametrize("case", NETWORKS)
def test_mixed_precision_gives_the_gradients_of_float32(case, encoder):
    mixed, exact = (
        np.concatenate([np.ravel(x) for x in gradients(classifier(encoder, policy, dropout=0.0))])
        for policy in ("mixed_float16", "float32")
    )
    assert 0 < np.linalg.norm(mixed - exact) < 0.03 * np.linalg.norm(exact)


@pytest.mark.slow
@pytest.mark.parametrize("case", NETWORKS)
def test_xla_compiles_the_gradients(case, encoder):
    model = classifier(encoder, dropout=0.0)
    compiled = tf.function(lambda: gradients(model), jit_compile=True, autograph=False)
    for found, expected in zip(compiled(), gradients(model), strict=True):
        close(found, expected, 1e-4)


@pytest.mark.parametrize("case", NETWORKS)
def test_the_graph_has_no_operation_that_onnx_lacks_and_takes_any_batch(case, encoder):
    model = classifier(encoder, blocks=1)
    specs = dict.fromkeys(INPUTS, tf.TensorSpec([None, None], tf.int32))
    with switch.tracing(exporting=True):
        graph = tf.function(model, autograph=False).get_concrete_function(specs)
    kinds = {operation.type for operation in graph.graph.get_operations()}
    assert "Erf" in kinds
    assert "Erfc" not in kinds
    close(graph(INPUTS)["probabilities"], model(INPUTS)["probabilities"])
    no_rows = {name: ids[:0] for name, ids in INPUTS.items()}
    assert graph(no_rows)["probabilities"].shape == (0, 3)
