"""Which of an encoder's files are read, and when. The Hub is a folder here."""

import json

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from huggingface_hub.errors import EntryNotFoundError
from safetensors.numpy import load_file, save_file

import keras_nli
from keras_nli import UserError
from keras_nli.encoders.families import open_encoder
from keras_nli.storage import cache, hub
from tests.encoders import tiny

NAME, OLD, NEW = "hf://owner/model", "a" * 40, "b" * 40


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """The files that were downloaded. `tmp_path` holds a folder for each commit."""
    files = []

    def download(repository, file, revision):
        assert repository == "owner/model"
        path = tmp_path / {"main": NEW, "v1": OLD}.get(revision, revision) / file
        if not path.exists():
            raise EntryNotFoundError(f"There is no {file}.")
        files.append(file)
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    hub._resolve.cache_clear()
    yield files
    hub._resolve.cache_clear()


def weights_of(source):
    return open_encoder(str(source)).transformer(0.0, return_states=False).get_weights()


def rewrite_weights(folder, change):
    file = folder / hub.WEIGHTS
    save_file({name: change(tensor) for name, tensor in load_file(file).items()}, file)


def shard(folder):
    tensors = load_file(folder / hub.WEIGHTS)
    (folder / hub.WEIGHTS).unlink()
    shard_of = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(tensors)}
    for file in set(shard_of.values()):
        save_file({name: x for name, x in tensors.items() if shard_of[name] == file}, folder / file)
    (folder / hub.SHARD_INDEX).write_text(json.dumps({"weight_map": shard_of}))


@pytest.mark.usefixtures("downloads")
def test_sharded_weights_are_read(encoder, tmp_path):
    shard(tiny.write_encoder(tmp_path / NEW))
    for found, expected in zip(weights_of(NAME), weights_of(encoder), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_an_index_may_name_only_files_beside_it(tmp_path):
    shard(folder := tiny.write_encoder(tmp_path / "model"))
    (folder / hub.SHARD_INDEX).write_text(json.dumps({"weight_map": {"x": "../x.safetensors"}}))
    with pytest.raises(UserError, match="must name files beside it"):
        weights_of(folder)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_is_read(encoder, tmp_path, dtype):
    rewrite_weights(folder := tiny.write_encoder(tmp_path / "model"), lambda x: x.astype(dtype))
    for found, exact in zip(weights_of(folder), weights_of(encoder), strict=True):
        np.testing.assert_array_equal(found, exact.astype(dtype).astype(np.float32))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.astype(np.int8), "as I8. Quantized weights are not supported"),
        (lambda x: x[1:], "do not fit its config: 'embeddings.word_embeddings.weight'"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, change, message):
    rewrite_weights(folder := tiny.write_encoder(tmp_path / "model"), change)
    with pytest.raises(UserError, match=message):
        weights_of(folder)


def test_a_pickle_is_refused_without_being_downloaded(downloads, tmp_path):
    folder = tiny.write_encoder(tmp_path / NEW, head=True)
    (folder / hub.WEIGHTS).rename(folder / "pytorch_model.bin")
    with pytest.raises(UserError, match=r"pytorch_model\.bin is a pickle"):
        keras_nli.load(NAME)
    assert set(downloads) == {hub.CONFIG, hub.TOKENIZER}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "t5"}, "is a 't5' model"),
        ({"hidden_act": "relu"}, "has hidden_act=relu"),
        ({"architectures": ["BertForMaskedLM"]}, "no classification head"),
        ({"id2label": {0: "LABEL_0"}}, "gives one score"),
    ],
)
def test_a_refusal_comes_before_the_weights_are_downloaded(downloads, tmp_path, settings, message):
    config = tiny.write_encoder(tmp_path / NEW, head=True) / hub.CONFIG
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    with pytest.raises(UserError, match=message):
        keras_nli.load(NAME)
    assert hub.WEIGHTS not in downloads


@pytest.mark.usefixtures("downloads")
def test_a_revision_pins_the_files(tmp_path):
    tiny.write_encoder(tmp_path / OLD, head=True, id2label={0: "no", 1: "yes"})
    tiny.write_encoder(tmp_path / NEW, head=True)
    for source, commit, classes in [
        (NAME, NEW, 3),
        (f"{NAME}@v1", OLD, 2),
        (f"{NAME}@{OLD}", OLD, 2),
    ]:
        assert hub.commit(source) == commit
        assert len(open_encoder(source).head.labels) == classes
    assert open_encoder(f"{NAME}@v1:labels=a,b").head.labels == ["a", "b"]


def test_files_are_hashed_again_only_when_they_change(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_WORTH_REMEMBERING_BYTES", 0)
    folder, hashed, checksum = tiny.write_encoder(tmp_path / "model"), [], cache.checksum
    before = hub.checksum(str(folder))
    monkeypatch.setattr(cache, "checksum", lambda x: hashed.append(x.name) or checksum(x))
    assert hub.checksum(str(folder)) == before
    rewrite_weights(folder, np.negative)
    assert hub.checksum(str(folder)) != before
    assert hashed == [hub.WEIGHTS]
