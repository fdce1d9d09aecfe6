import json
import shutil

import numpy as np
import pytest

from keras_nli.encoders.siglip import Siglip
from keras_nli.errors import UserError
from keras_nli.inference.keras_towers import KerasTowers
from keras_nli.layers.kernels import switch
from tests.encoders import tiny_siglip


@pytest.mark.parametrize("plain", [False, True])
def test_the_towers_agree_with_transformers(siglip, plain):
    towers = KerasTowers(Siglip(str(siglip)))
    with switch.tracing(plain=plain):
        sentences = towers.read_sentences(tiny_siglip.ids())
        photos = towers.read_photos(tiny_siglip.pixels().astype("float32"))
    recorded = json.loads(tiny_siglip.RECORD.read_text())["logits"]
    np.testing.assert_allclose(10 * sentences @ photos.T - 7, recorded, atol=1e-4)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"text_config": {"hidden_act": "relu"}}, "hidden_act=relu"),
        ("config.json", {"vision_config": {"vision_use_head": False}}, "vision_use_head"),
        ("preprocessor_config.json", {"image_std": None}, "preprocessor_config.json .* lacks"),
        ("tokenizer_config.json", {"pad_token": "[PAD]"}, r"lacks the padding token \[PAD\]"),
    ],
)
def test_a_checkpoint_is_refused_before_its_weights_are_read(
    siglip, tmp_path, file, change, message
):
    folder = shutil.copytree(siglip, tmp_path / "x", ignore=shutil.ignore_patterns("model.*"))
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | change))
    with pytest.raises(UserError, match=message):
        Siglip(str(folder)).sentence_settings()
