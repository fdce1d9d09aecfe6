import pytest

import keras_nli
from tests import toy


@pytest.fixture(scope="package")
def tuned(corpus, encoder, tmp_path_factory):
    """A fine-tuned cross-encoder, which held out its validation pairs and has a temperature."""
    folder = tmp_path_factory.mktemp("tuned")
    rows = [row | {"image": None} for row in toy.rows()]  # A shared photo would link them all.
    overrides = {
        "data.train": str(toy.write_jsonl(folder / "train.jsonl", rows)),
        "data.validation": None,
        "data.validation_share": 0.4,
        "data.label_map": {"SUPPORTS": "entailment"},
        "text": {"encoder": str(encoder), "max_tokens": 12},
        "model": {"name": "cross_encoder"},
        "train.epochs": 2,
        "train.xla": False,
    }
    return keras_nli.load(
        keras_nli.fit(corpus / "text.yaml", overrides, out=folder / "run"), runtime="keras"
    )


@pytest.fixture(scope="package")
def exported(tuned, tmp_path_factory):
    """That run's ONNX folder. Tests that change it work on a copy."""
    return keras_nli.export(tuned, tmp_path_factory.mktemp("exported") / "nli-onnx", format="onnx")
