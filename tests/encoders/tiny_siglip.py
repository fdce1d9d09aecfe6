"""A tiny random SigLIP in the Hugging Face layout, and the inputs whose outputs are recorded.

A change here needs new reference outputs: run `tools/record_siglip.py`.
"""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

RECORD = Path(__file__).with_name("recorded_siglip.json")
WIDTH, INNER, SIZE, PATCH, LENGTH = 16, 24, 32, 8, 24
PADDING = 1

_WORDS = [
    "a",
    "the",
    "is",
    "there",
    "dog",
    "cat",
    "red",
    "green",
    "blue",
    "square",
    "circle",
    "person",
    "in",
    "water",
]
_SPECIAL = ["<pad>", "</s>", "<unk>"]
_VOCABULARY = [
    *([token, 0.0] for token in [*_SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256))]),
    *([f"▁{word}", -3.0] for word in _WORDS),
    *([letter, -6.0] for letter in f"▁{string.ascii_lowercase}"),
]


def ids():
    random = np.random.default_rng(1)
    rows = np.full((3, LENGTH), PADDING, np.int32)
    for row, length in zip(rows, [1, 7, LENGTH - 1], strict=True):
        row[:length] = random.integers(3, len(_VOCABULARY), length)
    return rows


def pixels():
    return np.random.default_rng(2).integers(0, 256, (2, SIZE, SIZE, 3), np.uint8)


def write(folder):
    folder.mkdir(parents=True)
    sizes = {
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    files = {
        "config.json": {
            "model_type": "siglip",
            "text_config": sizes
            | {"vocab_size": len(_VOCABULARY), "max_position_embeddings": LENGTH},
            "vision_config": sizes | {"image_size": SIZE, "patch_size": PATCH},
        },
        "preprocessor_config.json": {"image_mean": [0.5, 0.4, 0.6], "image_std": [0.5, 0.3, 0.4]},
        "tokenizer_config.json": {"pad_token": "</s>"},
        "tokenizer.json": _tokenizer(),
    }
    for name, values in files.items():
        (folder / name).write_text(json.dumps(values), encoding="utf-8")
    save_file(_tensors(), folder / "model.safetensors", {"format": "pt"})
    return folder


def _tokenizer():
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    end = {"SpecialToken": {"id": "</s>", "type_id": 0}}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": i, "content": token, "special": True, **flags}
            for i, token in enumerate(_SPECIAL)
        ],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "Lowercase"},
                {
                    "type": "Replace",
                    "pattern": {"Regex": r"""[!"',\-\.:\?\[\\\]]"""},
                    "content": "",
                },
                {"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": " "},
                {"type": "Strip", "strip_left": True, "strip_right": True},
            ],
        },
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [first, end],
            "pair": [first, end, second, end],
            "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
        },
        "model": {"type": "Unigram", "unk_id": 2, "vocab": _VOCABULARY, "byte_fallback": True},
    }


def _tensors():
    square, norm = (WIDTH, WIDTH), (WIDTH,)
    feed_forward = {"mlp.fc1": (INNER, WIDTH), "mlp.fc2": (WIDTH, INNER)}
    block = {f"self_attn.{name}_proj": square for name in ("q", "k", "v", "out")}
    block |= {"layer_norm1": norm, "layer_norm2": norm, **feed_forward}
    head = {"attention.out_proj": square, "layernorm": norm, **feed_forward}
    modules = {
        **{
            f"{tower}_model.encoder.layers.{i}.{name}": shape
            for tower in ("text", "vision")
            for i in range(2)
            for name, shape in block.items()
        },
        **{f"vision_model.head.{name}": shape for name, shape in head.items()},
        "text_model.final_layer_norm": norm,
        "text_model.head": square,
        "vision_model.post_layernorm": norm,
        "vision_model.embeddings.patch_embedding": (WIDTH, 3, PATCH, PATCH),
    }
    others = {
        "text_model.embeddings.token_embedding.weight": (len(_VOCABULARY), WIDTH),
        "text_model.embeddings.position_embedding.weight": (LENGTH, WIDTH),
        "vision_model.embeddings.position_embedding.weight": ((SIZE // PATCH) ** 2, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
    }
    random = np.random.default_rng(0)
    tensors = {name: random.normal(0, 0.5, shape) for name, shape in others.items()}
    for name, shape in modules.items():
        tensors[f"{name}.weight"] = random.normal(len(shape) == 1, 0.3, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    tensors |= {"logit_scale": np.log([10.0]), "logit_bias": np.array([-7.0])}
    return {name: tensor.astype("float32") for name, tensor in tensors.items()}
