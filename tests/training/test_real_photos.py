"""Drawn scenes show that the code runs. These few hundred real photos show that it works."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

import keras_nli
from tests import toy

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def overrides(shared_data, tmp_path_factory):
    """Does this caption fit this photo? For 500 photos, and 100 others to validate on."""
    pytest.importorskip("keras_hub")
    folder = tmp_path_factory.mktemp("real_photos")
    for split, photos in {"train": 500, "dev": 100}.items():
        with gzip.open(shared_data / "flickr8k" / f"captions_{split}.jsonl.gz") as lines:
            rows = [json.loads(line) for line in lines][: 5 * photos]
        captions = toy.write_jsonl(folder / f"captions_{split}.jsonl", rows)
        pairs = toy.invoke("data", "from-captions", captions, "--premise", "photo").stdout
        (folder / f"{split}.jsonl").write_text(pairs, encoding="utf-8")
    return {
        "data.train": folder / "train.jsonl",
        "data.validation": folder / "dev.jsonl",
        "data.premise": False,
        "text.vectors": shared_data / "vectors" / "minilm.300d.txt.gz",
        "text.extra_words": 0,
        "images.folder": shared_data / "flickr8k" / "photos",
        "images.backbone": "hf://timm/resnet18.a1_in1k",
        "images.size": 128,
        "images.pool": 1,
    }


@pytest.mark.parametrize("recipe", ["iemlrn_custom", "visual_entailment_custom"])
def test_a_model_tells_whether_a_caption_fits_an_unseen_photo(overrides, recipe, tmp_path):
    captions = overrides["data.train"].with_name("captions_train.jsonl")
    settings = {
        "iemlrn_custom": {"model.levels": ["lexical"], "train.epochs": 5},
        "visual_entailment_custom": {"images.captions": captions, "train.epochs": 2},
    }
    run = keras_nli.fit(recipe, overrides | settings[recipe], out=tmp_path / "run")
    check = json.loads((run / "metrics.json").read_text())["photo_check"]
    assert check["accuracy"] > 0.62
    assert check["shuffled_accuracy"] < 0.56

    # A missing photo is no evidence either way.
    pairs = keras_nli.read_pairs(overrides["data.validation"])
    answers = keras_nli.load(run).predict_pairs(replace(pair, image=None) for pair in pairs)
    assert 0.35 < np.mean([answer.probabilities["entailment"] for answer in answers]) < 0.65
