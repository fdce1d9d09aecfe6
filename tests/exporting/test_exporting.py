import base64
import inspect
import json
import shlex
import shutil
import socket
import subprocess
import time
from dataclasses import replace

import numpy as np
import pytest
import requests
import tensorflow as tf
from PIL import Image
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

import keras_nli
from keras_nli import Pair, UserError
from keras_nli.exporting.saved_model import checking
from keras_nli.inference.loading import engine_of
from tests import toy


@pytest.fixture(scope="module")
def exported(photo_run, tmp_path_factory):
    """Made as if a GPU were present, from a copy of the run that is then deleted.

    The export is made in a folder whose name is a glob pattern, and then moved out of it.
    """
    folder = tmp_path_factory.mktemp("serving")
    predictor = keras_nli.load(shutil.copytree(photo_run, folder / "run"))
    predictor.predict("Traced", "before the pretence")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tf.config, "get_visible_devices", lambda kind: ["a GPU"])
        target = keras_nli.export(predictor, folder / "m [1]")
    shutil.rmtree(folder / "run")
    return target.parent.rename(folder / "nli") / target.name


@pytest.fixture(scope="module")
def turned_photo(tmp_path_factory):
    path, exif = tmp_path_factory.mktemp("photo") / "turned.jpg", Image.Exif()
    exif[0x0112] = 6
    photo = Image.new("RGB", (60, 40), "red")
    photo.paste("blue", (0, 0, 20, 40))
    photo.save(path, exif=exif)
    return path


STRANGER = """
import json, sys
import tensorflow as tf, tensorflow_text
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
    signature = graph.signature_def["serving_default"]
    request = {
        "premise": ["The caf\\xe9 runs.", ""],
        "hypothesis": ["It is red.", " "],
        "image": [open(sys.argv[2], "rb").read(), b""],
    }
    answer = session.run(
        {name: tensor.name for name, tensor in signature.outputs.items()},
        {signature.inputs[name].name: values for name, values in request.items()},
    )
assert "keras_nli" not in sys.modules
print(json.dumps({name: x.tolist() for name, x in answer.items()}, default=bytes.decode))
"""


@pytest.mark.slow
def test_a_process_without_keras_nli_gets_the_same_answers(exported, photo_predictor, turned_photo):
    served = json.loads(toy.output_of(toy.python("-c", STRANGER, exported, turned_photo)))
    expected = [
        photo_predictor.predict("The café runs.", "It is red.", turned_photo),
        photo_predictor.predict("", " "),
    ]
    assert served["label"] == [answer.label for answer in expected]
    assert served["classes"] == [toy.LABELS] * 2
    np.testing.assert_allclose(
        served["probabilities"], [list(a.probabilities.values()) for a in expected], atol=1e-4
    )


def test_single_threaded_functions_are_pinned_to_the_cpu(exported):
    """That executor blocks for ever if a server with a GPU splits its function over devices."""
    proto = saved_model_pb2.SavedModel.FromString((exported / "saved_model.pb").read_bytes())
    functions = {f.signature.name: f for f in proto.meta_graphs[0].graph_def.library.function}

    def with_callees(node):
        yield node
        for attribute in node.attr.values():
            if attribute.func.name:
                for inner in functions[attribute.func.name].node_def:
                    yield from with_callees(inner)

    calls = [
        node
        for function in functions.values()
        for node in function.node_def
        if "executor_type" in node.attr and b"SINGLE" in node.attr["executor_type"].s
    ]
    # TensorFlow adds an Identity for each result, and a NoOp for side effects, after tracing.
    nodes = [n for call in calls for n in with_callees(call) if n.op not in ("Identity", "NoOp")]
    assert {"StringSplitV2", "TensorListSetItem"} <= {node.op for node in nodes}
    assert {node.device for node in nodes} == {"/device:CPU:0"}
    assert "ReadVariableOp" not in {node.op for node in nodes}  # It would follow its variable.


@pytest.mark.slow
def test_it_answers_when_a_second_device_takes_all_that_is_not_pinned(exported):
    request = {"premise": [b"The dog runs."], "hypothesis": [b"It is red."], "image": [b""]}
    config = tf.compat.v1.ConfigProto(device_count={"CPU": 2}, allow_soft_placement=True)
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        # CPU:1 stands for a GPU, which would hold the variables but has no kernel for a table.
        with tf.compat.v1.device(lambda op: "/CPU:0" if "Table" in op.type else "/CPU:1"):
            graph = tf.compat.v1.saved_model.load(session, ["serve"], str(exported))
        signature, metadata = graph.signature_def["serving_default"], tf.compat.v1.RunMetadata()
        probabilities = session.run(
            signature.outputs["probabilities"].name,
            {signature.inputs[name].name: values for name, values in request.items()},
            tf.compat.v1.RunOptions(timeout_in_ms=300_000, output_partition_graphs=True),
            metadata,
        )
    assert len(metadata.partition_graphs) == 2
    expected = checking.run_in_session(exported, request)["probabilities"]
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)


@pytest.mark.slow
def test_the_check_uses_no_gpu(exported, photo_run, monkeypatch, tmp_path):
    predictor, configs, session = keras_nli.load(photo_run), [], tf.compat.v1.Session

    def recorded_session(config):
        configs.append(config)
        return session(config=config)

    # With these, a graph traced for a GPU would hold cuDNN, and fail here.
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(tf.compat.v1, "Session", recorded_session)
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path))
    scopes, device = set(), tf.device

    def recorded_device(name):
        if tf.executing_eagerly():
            scopes.add((name, inspect.currentframe().f_back.f_globals["__name__"]))
        return device(name)

    monkeypatch.setattr(tf, "device", recorded_device)
    checking.verify(exported, engine_of(predictor))
    assert [dict(config.device_count) for config in configs] == [{"GPU": 0}]
    # Both the backbone and the model are called on the CPU.
    callers = ["keras_nli.images.features", "keras_nli.inference.keras_scorer"]
    assert {("/device:CPU:0", caller) for caller in callers} <= scopes


@pytest.mark.slow
def test_a_request_of_many_lengths_is_answered_in_its_own_order(
    exported, photo_predictor, turned_photo
):
    pairs = [Pair(row["premise"], row["hypothesis"]) for row in toy.rows()]
    pairs[7] = Pair("The dog runs. " * 500, "It is red. " * 500)
    photos = [turned_photo if i % 50 == 7 else None for i in range(len(pairs))]
    pairs = [replace(pair, image=photo) for pair, photo in zip(pairs, photos, strict=True)]
    request = {
        "premise": [pair.premise.encode() for pair in pairs],
        "hypothesis": [pair.hypothesis.encode() for pair in pairs],
        "image": [photo.read_bytes() if photo else b"" for photo in photos],
    }
    np.testing.assert_allclose(
        checking.run_in_session(exported, request)["probabilities"],
        engine_of(photo_predictor).probabilities(pairs),
        atol=1e-4,
    )


@pytest.mark.slow
def test_a_run_without_premises_is_served_without_them(corpus, tmp_path):
    model = "model={name: iemlrn, units: 4, levels: [lexical], character_filters: null}"
    overrides = ["data.premise=false", model, "train.max_steps=1"]
    run = keras_nli.fit(corpus / "photo.yaml", overrides, out=tmp_path / "run")
    docker, curl = map(shlex.split, toy.invoke("export", run, tmp_path / "m").stdout.splitlines())
    assert "tensorflow/serving:2.20.0" in docker
    assert list(json.loads(curl[2])["instances"][0]) == ["hypothesis", "image"]
    proto = saved_model_pb2.SavedModel.FromString((tmp_path / "m/1/saved_model.pb").read_bytes())
    signature = proto.meta_graphs[0].signature_def["serving_default"]
    assert set(signature.inputs) == set(warm_up_inputs(tmp_path / "m/1")) == {"hypothesis", "image"}


def test_only_operations_that_the_server_links(exported, tmp_path):
    assert checking.unservable(exported) == []
    assert "TensorListConcatV2" in checking.operations(exported)  # The CPU kernel, not cuDNN's.

    module = tf.Module()
    module.call = tf.function(lambda: tf.py_function(lambda: 1, [], tf.int32), [])
    tf.saved_model.save(module, str(tmp_path))
    assert checking.unservable(tmp_path) == ["EagerPyFunc"]


@pytest.mark.parametrize(
    ("image", "message"), [([b"rubbish"], "not a JPEG"), ([b"", b""], "differ in length")]
)
def test_a_bad_request_fails_with_a_reason(exported, image, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        checking.run_in_session(exported, {"premise": [b"a"], "hypothesis": [b"b"], "image": image})


def warm_up_inputs(exported):
    """Read with the server's own message types."""
    (record,) = tf.data.TFRecordDataset(str(exported / "assets.extra/tf_serving_warmup_requests"))
    request = prediction_log_pb2.PredictionLog.FromString(record.numpy()).predict_log.request
    assert request.model_spec.signature_name == "serving_default"
    return {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}


def test_the_warm_up_request_runs(exported):
    answer = checking.run_in_session(exported, warm_up_inputs(exported))
    assert answer["probabilities"].shape == (3, 3)


@pytest.mark.parametrize("version", [-1, 1.5, "2", True])
def test_a_version_is_a_whole_number_from_zero(version, tmp_path):
    with pytest.raises(UserError, match="version must be a whole number from 0"):
        keras_nli.export("run", tmp_path, version=version)


@pytest.mark.slow
def test_a_saved_model_with_damaged_weights_gives_no_answer(exported):
    loaded = tf.saved_model.load(str(exported))
    serve = loaded.signatures["serving_default"]
    for variable in serve.variables:
        if variable.dtype.is_floating:
            variable.assign(variable * np.nan)
    request = {"premise": ["A dog."], "hypothesis": ["A cat."], "image": [""]}
    with pytest.raises(tf.errors.InvalidArgumentError, match="weights are damaged"):
        serve(**{name: tf.constant(values) for name, values in request.items()})


def test_an_export_that_disagrees_is_not_kept(text_predictor, tmp_path, monkeypatch):
    uniform = {"probabilities": np.full((3, 3), 1 / 3)}
    monkeypatch.setattr(checking, "run_in_session", lambda *_: uniform)
    with pytest.raises(UserError, match="differs from `predict`"):
        keras_nli.export(text_predictor, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH"
)
def test_a_real_server(exported, photo_run, turned_photo):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        grpc, rest = a.getsockname()[1], b.getsockname()[1]
    flags = [
        f"--port={grpc}",
        f"--rest_api_port={rest}",
        "--model_name=nli",
        f"--model_base_path={exported.parent}",
    ]
    image = {"b64": base64.b64encode(turned_photo.read_bytes()).decode()}
    body = {"instances": [{"premise": "The dog runs.", "hypothesis": "It is red.", "image": image}]}
    with subprocess.Popen(["tensorflow_model_server", *flags]) as server:
        try:
            for _ in range(60):
                try:
                    reply = requests.post(
                        f"http://127.0.0.1:{rest}/v1/models/nli:predict", json=body, timeout=30
                    )
                    break
                except requests.ConnectionError:
                    time.sleep(1)
        finally:
            server.terminate()
    expected = keras_nli.load(photo_run).predict("The dog runs.", "It is red.", turned_photo)
    (answer,) = reply.json()["predictions"]
    assert answer["probabilities"] == pytest.approx(list(expected.probabilities.values()), abs=1e-4)
