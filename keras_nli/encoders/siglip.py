"""Opens SigLIP (Zhai et al. 2023): a tower for sentences, and one for photos."""

import math
from typing import Any

import keras
import numpy as np

from keras_nli.console import notice
from keras_nli.encoders.config import Config
from keras_nli.encoders.tokenizers import open_tokenizer
from keras_nli.encoders.weights import Weights
from keras_nli.errors import UserError
from keras_nli.layers.transformers.siglip import SiglipText, SiglipVision
from keras_nli.storage import hub
from keras_nli.text.sentence_vectors import Calibration, SentenceSettings

BASE = "hf://google/siglip-base-patch16-224"

# SigLIP's own sigmoid is made for retrieval, and turns down many true sentences. Ours is
# sigmoid(SLOPE * (logit - THRESHOLD)), from tools/calibrate_photos.py.
SLOPE, THRESHOLD = 0.34, -8.0
# The scale and the bias of the logits that it was fitted to, which are those of BASE.
_CALIBRATED_FOR = (117.33, -12.93)

# The name in Transformers of each layer of a block.
_BLOCK = {
    "first_norm": "layer_norm1",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "mix": "self_attn.out_proj",
    "second_norm": "layer_norm2",
    "widen": "mlp.fc1",
    "narrow": "mlp.fc2",
}


def is_siglip(source: str) -> bool:
    return hub.is_encoder(source) and Config(source).get("model_type", str, "") == "siglip"


class Siglip:
    """A SigLIP checkpoint, whose towers can be built apart.

    Creating one reads only its small files, so a refusal comes before any large download.

    Attributes:
        source: The checkpoint as the user named it.
        size: The side of a photo, in pixels.
        pixel_scale, pixel_offset: What turns each colour, from 0 to 255, into the tower's input.
    """

    def __init__(self, source: str) -> None:
        self.source, config = source, Config(source)
        text, vision = config.section("text_config"), config.section("vision_config")
        vision.require(vision_use_head=True, num_channels=3)
        self.size, patch = vision.size("image_size", 224), vision.size("patch_size", 16)
        self._vision = _tower(vision) | {"length": (self.size // patch) ** 2, "patch": patch}
        self._text = _tower(text) | {
            "length": text.size("max_position_embeddings", 64),
            "pieces": text.size("vocab_size", 32_000),
            "units": self._vision["width"],
        }
        pixels = Config(source, "preprocessor_config.json")
        mean, deviation = (np.array(pixels.get(key, list)) for key in ("image_mean", "image_std"))
        self.pixel_scale = tuple((1 / 255 / deviation).tolist())
        self.pixel_offset = tuple((-mean / deviation).tolist())
        self._weights = Weights(source, prefix="")

    def sentence_settings(self) -> SentenceSettings:
        """All that comparing sentences with photos takes, beside the towers."""
        tokenizer, padding = open_tokenizer(self.source, self._text["length"]), self._padding()
        scale = math.exp(self._weights["logit_scale"].item())
        bias = self._weights["logit_bias"].item()
        if not np.allclose([scale, bias], _CALIBRATED_FOR, atol=0.01):
            notice(
                f"{self.source} is read with the threshold that was fitted for {BASE}. To fit its "
                "own, train visual_entailment_custom on a few of your labelled pairs."
            )
        calibration = Calibration(SLOPE * scale, (THRESHOLD - bias) / scale)
        key = hub.commit(self.source) or hub.checksum(self.source)
        return SentenceSettings(key, tokenizer, padding, self._text["units"], calibration)

    def text_tower(self) -> keras.Model:
        """A model from padded subword ids to unit vectors."""
        layer, weights = SiglipText(**self._text, name="tower"), self._weights
        self._fill_tower(layer, "text_model", "final_layer_norm")
        name = "text_model.embeddings.token_embedding.weight"
        weights.assign(layer.pieces, weights[name], name)
        weights.fill({"text_model.head": layer.head})
        ids = keras.Input((layer.length,), dtype="int32", name="ids")
        return keras.Model(ids, layer(ids), name="siglip_text")

    def vision_tower(self) -> keras.Model:
        """A model from scaled pixels to the unit vectors of the photos, and of their patches."""
        layer, weights = SiglipVision(**self._vision, name="tower"), self._weights
        self._fill_tower(layer, "vision_model", "post_layernorm")
        name = "vision_model.embeddings.patch_embedding"
        kernel = np.moveaxis(weights[f"{name}.weight"], 1, -1)  # PyTorch has the colours first.
        weights.assign(layer.patches.kernel, kernel.reshape(len(kernel), -1).T, f"{name}.weight")
        weights.assign(layer.patches.bias, weights[f"{name}.bias"], f"{name}.bias")

        head, name = layer.head, "vision_model.head"
        weights.assign(head.probe, weights[f"{name}.probe"][0], f"{name}.probe")
        for place, part in enumerate(["weight", "bias"]):
            tensor = f"{name}.attention.in_proj_{part}"
            thirds = np.array_split(weights[tensor], 3)
            for dense, third in zip([head.query, head.key, head.value], thirds, strict=True):
                weights.assign(dense.weights[place], third.T, tensor)
        modules = {
            "attention.out_proj": head.mix,
            "layernorm": head.second_norm,
            "mlp.fc1": head.widen,
            "mlp.fc2": head.narrow,
        }
        weights.fill({f"{name}.{module}": part for module, part in modules.items()})
        pixels = keras.Input((self.size, self.size, 3), name="pixels")
        return keras.Model(pixels, layer(pixels), name="siglip_vision")

    def _padding(self) -> int:
        """The id that sentences were padded with in training, which tokenizer.json does not say."""
        name = Config(self.source, "tokenizer_config.json").get("pad_token", str)
        for token in hub.read(self.source, hub.TOKENIZER).get("added_tokens", []):
            if token["content"] == name:
                return int(token["id"])
        raise UserError(f"The {hub.TOKENIZER} of {self.source} lacks the padding token {name}.")

    def _fill_tower(self, layer: Any, name: str, norm: str) -> None:
        positions = f"{name}.embeddings.position_embedding.weight"
        self._weights.assign(layer.positions, self._weights[positions], positions)
        self._weights.fill_blocks(f"{name}.encoder.layers", layer.blocks, _BLOCK)
        self._weights.fill({f"{name}.{norm}": layer.norm})


def _tower(config: Config) -> dict[str, Any]:
    """The sizes of a tower. A config leaves out those that are Transformers' defaults."""
    config.require(hidden_act="gelu_pytorch_tanh")
    return {
        "blocks": config.size("num_hidden_layers", 12),
        "width": (width := config.size("hidden_size", 768)),
        "heads": config.heads("num_attention_heads", width, 12),
        "inner_width": config.size("intermediate_size", 3072),
        "epsilon": config.number("layer_norm_eps", 1e-6),
    }
