"""Drawn scenes show that the code runs. Real photos show that it works."""

import gzip
import itertools
import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image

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


# Photographs that scikit-image ships, so this test needs no corpus.
SUBJECTS = {
    "astronaut": "astronaut.png",
    "wall": "brick.png",
    "cat": "chelsea.png",
    "cup": "coffee.png",
    "lawn": "grass.png",
    "galaxy": "hubble_deep_field.jpg",
    "motorcycle": "motorcycle_left.png",
    "rocket": "rocket.jpg",
}


def crops(folder, half, count):
    """Save views of the left or right half of each photograph. Yields each subject and file."""
    random = np.random.default_rng(half)
    for subject, name in SUBJECTS.items():
        with Image.open(files("skimage") / "data" / name) as photo:
            width, height = photo.width // 2, photo.height
            for number in range(count):
                side = int(min(width, height) * random.uniform(0.6, 1))
                left = half * width + random.integers(width - side + 1)
                top = random.integers(height - side + 1)
                file = f"{subject}-{half}-{number}.jpg"
                photo.crop((left, top, left + side, top + side)).save(folder / file)
                yield subject, file


def test_a_model_recognises_the_unseen_half_of_a_photograph(tmp_path):
    pytest.importorskip("keras_hub")
    left, right = list(crops(tmp_path, 0, 12)), list(crops(tmp_path, 1, 4))

    def pairs(views):
        for (subject, file), other in itertools.product(views, SUBJECTS):
            if other != subject:
                yield {"hypothesis": f"A {subject}.", "image": file, "label": "entailment"}
                yield {"hypothesis": f"A {other}.", "image": file, "label": "not_entailment"}

    captions = [{"image": file, "caption": f"A {subject}."} for subject, file in left]
    overrides = {
        "data.train": list(pairs(left)),
        "data.validation": list(pairs(right)),
        "text": {"width": 16},
        "images": {"folder": tmp_path, "backbone": "hf://timm/resnet18.a1_in1k", "size": 96},
        "images.captions": toy.write_jsonl(tmp_path / "captions.jsonl", captions),
        "train.caption_epochs": 50,
        "train.epochs": 2,
    }
    run = keras_nli.fit("visual_entailment_custom", overrides, out=tmp_path / "run")
    check = keras_nli.read_metrics(run)["photo_check"]
    assert check["accuracy"] > 0.8
    assert check["shuffled_accuracy"] < 0.62
    assert len(json.loads((run / "run.json").read_text())["commits"]["images.backbone"]) == 40
