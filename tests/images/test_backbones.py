import functools
import http.server
import tarfile
import threading

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import keras_nli
from keras_nli import UserError
from keras_nli.images.backbone import Backbone
from keras_nli.images.features import FeatureStore
from keras_nli.images.named_backbones import known_shape, make_backbone
from keras_nli.recipe.schema import Images
from keras_nli.storage import read_json


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def red(tmp_path):
    Image.new("RGB", (50, 40), "red").save(tmp_path / "red.png")
    return tmp_path / "red.png"


def cached(backbone, photo):
    store = FeatureStore(backbone)
    return store.read([store.add([photo])[0][photo]])[0]


def assert_survives_saving(backbone, photo, folder):
    """The cache and the serving graph of a saved copy give the same features."""
    backbone.save(folder)
    loaded = Backbone.load(folder, read_json(folder / "settings.json"))
    served = loaded.features(tf.constant([photo.read_bytes(), b""])).numpy()
    # Both are float16, so a tiny difference before rounding can become one step of 2**-10.
    np.testing.assert_allclose(served[0], cached(backbone, photo), rtol=2**-10, atol=1e-3)
    assert not served[1].any()


@pytest.mark.slow
def test_vgg19_from_a_weights_file(tmp_path, red):
    vgg = keras.applications.VGG19(include_top=False, weights=None, input_shape=(32, 32, 3))
    vgg.save_weights(file := tmp_path / "vgg.weights.h5")
    backbone = make_backbone(
        Images(backbone="vgg19", weights=str(file), size=32, scaling="unit_length")
    )

    assert known_shape(Images(backbone="vgg19", size=32)) == backbone.shape
    pixel = [-103.939, -116.779, 131.32]
    np.testing.assert_allclose(backbone.pixels(tf.constant([255.0, 0, 0])), pixel, atol=1e-4)
    last = keras.Model(vgg.input, vgg.get_layer("block5_conv4").output)
    expected = np.reshape(last(np.broadcast_to(pixel, (1, 32, 32, 3))), (4, 512))
    np.testing.assert_allclose(
        cached(backbone, red), expected / np.linalg.norm(expected, axis=1)[:, None], atol=1e-3
    )
    assert_survives_saving(backbone, red, tmp_path / "saved")

    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(UserError, match="does not hold the weights of VGG19"):
        make_backbone(Images(backbone="vgg19", weights=str(file), size=32))


@pytest.fixture
def saved_model(tmp_path):
    module = tf.Module()
    module.shift = tf.Variable([0.0, 1.0, 0.0])
    module.__call__ = tf.function(
        lambda x: tf.nn.avg_pool2d(x, 16, 16, "VALID") + module.shift,
        [tf.TensorSpec([None, 32, 32, 3])],
    )
    tf.saved_model.save(module, str(tmp_path / "module"))
    return tmp_path / "module"


def test_a_saved_model_gets_pixels_from_0_to_1(saved_model, red, tmp_path):
    backbone = make_backbone(Images(backbone=str(saved_model), size=32))
    np.testing.assert_allclose(cached(backbone, red), [[1, 1, 0]] * 4, atol=1e-3)
    assert_survives_saving(backbone, red, tmp_path / "saved")
    with pytest.raises(UserError, match=r"set images\.size"):
        cached(make_backbone(Images(backbone=str(saved_model), size=64)), red)


@pytest.mark.slow
def test_a_hub_handle_trains_and_exports(saved_model, corpus, tmp_path, monkeypatch):
    pytest.importorskip("tensorflow_hub")
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(tmp_path / "hub"))
    with tarfile.open(tmp_path / "module.tar.gz", "w:gz") as archive:
        archive.add(saved_model, ".")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        overrides = {
            "images.backbone": f"http://127.0.0.1:{server.server_port}/module.tar.gz",
            "images.pool": 1,
            "model.levels": ["lexical"],
            "train.max_steps": 1,
        }
        try:
            run = keras_nli.fit(corpus / "photo.yaml", overrides, out=tmp_path / "run")
        finally:
            server.shutdown()
    assert (keras_nli.export(run, tmp_path / "export") / "saved_model.pb").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "shape"), [("timm/resnet18.a1_in1k", (49, 512)), ("facebook/dinov2-small", (257, 384))]
)
def test_hugging_face_presets(name, shape, red, tmp_path):
    pytest.importorskip("keras_hub")
    backbone = make_backbone(Images(backbone=f"hf://{name}"))
    assert backbone.shape == shape
    np.testing.assert_allclose(
        backbone.pixels(tf.constant([255.0, 0, 0])), [2.249, -2.036, -1.804], atol=1e-3
    )
    assert_survives_saving(backbone, red, tmp_path / "saved")


def test_the_cache_is_keyed_by_content_and_mends_itself(red, tmp_path, capsys):
    store = FeatureStore(make_backbone(Images(backbone="color_grid", size=32)))
    (copy := tmp_path / "misnamed.jpg").write_bytes(red.read_bytes())
    (broken := tmp_path / "broken.png").write_bytes(red.read_bytes()[:60])
    files, problems = store.add([red, broken, copy])
    entry = files[red]
    assert entry == files[copy]
    assert list(problems) == [broken]

    whole, written = entry.read_bytes(), entry.stat().st_mtime_ns
    store.add([red])
    assert entry.stat().st_mtime_ns == written
    entry.write_bytes(whole[:10])
    store.add([red])
    assert entry.read_bytes() == whole
    assert f"{entry} is truncated" in capsys.readouterr().err

    other = FeatureStore(make_backbone(Images(backbone="color_grid", size=64)))
    assert other.add([red])[0][red] != entry


def test_given_a_folder_the_cache_is_read_but_not_written(red, tmp_path):
    images = Images(backbone="color_grid", size=36, pool=2)
    store = FeatureStore(make_backbone(images))
    assert store.backbone.shape == known_shape(images)
    assert tmp_path / "own" in store.add([red], tmp_path / "own")[0][red].parents
    assert not (tmp_path / "cache").exists()
    assert store.add([red]) == store.add([red], tmp_path / "another")
