import re
import socket

import huggingface_hub.constants
import pytest
import requests

from keras_nli.training import estimates
from tests.toy import invoke

ALTERNATIVES = ["text.vectors=hf://", "images.backbone=hf://"]


@pytest.fixture(autouse=True)
def _empty_caches_and_no_network(tmp_path, monkeypatch):
    def refuse(*arguments, **_):
        pytest.fail(f"A server was contacted: {arguments}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KERAS_HOME", str(tmp_path / "keras"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def test_a_dry_run_lists_each_download_once_and_asks_no_server(tmp_path):
    result = invoke("fit", "iemlrn_snli", f"images.folder={tmp_path}", "--dry-run")
    assert result.exit_code == 0
    assert "data.train, data.validation, data.test." in result.stderr
    for once in ["/snli_1.0.zip", "/glove.840B.300d.zip", "/vgg19_weights", *ALTERNATIVES]:
        assert result.stderr.count(once) == 1, once


def test_asked_to_a_dry_run_lists_each_failing_download_once(tmp_path, monkeypatch):
    def get(url, **options):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", get)
    monkeypatch.setattr("keras_nli.storage.transfer._PAUSES", 0)
    folder = f"images.folder={tmp_path}"
    result = invoke("fit", "iemlrn_snli", folder, "--dry-run", "--check-downloads")
    assert result.exit_code == 1
    for once in ["snli_1.0.zip cannot", "glove.840B.300d.zip cannot", *ALTERNATIVES]:
        assert result.stderr.count(once) == 1, once


def test_a_dry_run_asks_the_hub_only_when_told_to(corpus, monkeypatch):
    keys = ["text.encoder", "train.teacher", "images.backbone"]
    command = ["fit", "cross_encoder_custom", f"data.train={corpus / 'train.jsonl'}", "--dry-run"]
    command.append(f"data.validation={corpus / 'dev.jsonl'}")
    command += [f"{key}=hf://owner/{key}" for key in keys]

    assert "name the folder that holds the photos" in invoke(*command).stderr
    command.append(f"images.folder={corpus / 'photos'}")
    result = invoke(*command)
    assert result.exit_code == 0
    assert all(f"{key}: hf://owner/{key}" in result.stderr for key in keys)
    assert "its model was not built" in result.stderr

    def download(repository, file, **_):
        raise OSError(f"{repository} is gone")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert "owner/text.encoder is gone" in invoke(*command, "--check-downloads").stderr


def test_checking_downloads_never_starts_training():
    result = invoke("fit", "esim_snli", "--check-downloads")
    assert result.exit_code == 1
    assert "goes with --dry-run" in result.stderr


def test_a_dry_run_counts_the_photos_and_only_the_downloads_that_are_not_here(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for name in [*(f"{number}.jpg" for number in range(100)), "readme.txt"]:
        (photos / name).touch()
    command = ["fit", "iemlrn_snli", f"images.folder={photos}", "--dry-run"]
    said = invoke(*command).stderr
    # The three archives and SNLI unpacked; and 196 regions of 512 float16 numbers a photo.
    assert "2.9 GB for downloads, 20.1 MB for photo features" in said
    assert re.search(r"\d+ \w+ for 100 photos, once, and [\d.]+ \w+ an epoch", said)

    (downloads := tmp_path / "cache" / "downloads").mkdir(exist_ok=True)
    (downloads / "glove.840B.300d.zip").touch()
    assert "687.1 MB for downloads" in invoke(*command).stderr


def test_the_time_of_an_epoch_grows_with_the_pairs_and_the_model(corpus, monkeypatch):
    monkeypatch.setattr(estimates, "_operations_a_second", lambda: 1e9)

    def seconds(*overrides):
        said = invoke("fit", corpus / "text.yaml", *overrides, "--dry-run").stderr
        return int(re.search(r"(\d+) s an epoch", said)[1])

    thrice = f"data.train={{path: {corpus / 'train.jsonl'}, weight: 3}}"
    once = seconds()
    assert seconds(thrice) == pytest.approx(3 * once, abs=2)
    assert seconds("model.units=300") > 3 * once
