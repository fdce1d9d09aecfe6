"""Tiny random encoders in the Hugging Face layout, and BERT's equations in NumPy."""

import json
import string

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf

from tests import toy
from tests.encoders import tensors
from tests.layers.reference import softmax

WIDTH, LABELS = tensors.WIDTH, ["CONTRADICTION", "entailment", "neutral"]
_WORDS = {
    w.strip(".").lower() for r in toy.rows() for w in r["premise"].split() + r["hypothesis"].split()
}
_SUBWORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    ".",
    *string.ascii_lowercase,
    *_WORDS,
    "cafe",
    "lives",
]
IDS = {
    p: i
    for i, p in enumerate([*sorted(set(_SUBWORDS)), *(f"##{c}" for c in string.ascii_lowercase)])
}


def write_encoder(folder, kind="bert", head=False, vocab_size=None, **settings):
    """An encoder of that `model_type`, with other `settings` in its config if any are given.

    Whatever its kind, it has BERT's tokenizer.
    """
    folder.mkdir(parents=True)
    config = {
        "model_type": kind,
        "vocab_size": vocab_size or len(IDS),
        "max_position_embeddings": 64,
        "id2label": dict(enumerate(LABELS)),
        **tensors.CONFIGS[kind],
        **settings,
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(tensors.draw(config, head), folder / "model.safetensors")

    options = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
    model = {
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", "lowercase": True, **options},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "BertProcessing",
            "sep": ["[SEP]", IDS["[SEP]"]],
            "cls": ["[CLS]", IDS["[CLS]"]],
        },
        "model": {"type": "WordPiece", "vocab": IDS, **model},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def _head(kind):
    if kind == "bert":
        return ["bert.pooler.dense", "classifier"]
    return ["classifier.dense", "classifier.out_proj"]


def probabilities(folder, kind, premise, hypothesis):
    """For two lists of subwords, in the order of `LABELS`."""
    w = load_file(folder / "model.safetensors")

    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    subwords = ["[CLS]", *premise, "[SEP]", *hypothesis, "[SEP]"]
    places = np.arange(len(subwords))
    rows = {
        "word": [IDS[subword] for subword in subwords],
        "position": places + (0 if kind == "bert" else 2),
        "token_type": (places > len(premise) + 1) * int(kind == "bert"),
    }
    x = sum(w[f"{kind}.embeddings.{name}_embeddings.weight"][at] for name, at in rows.items())
    x = norm(f"{kind}.embeddings.LayerNorm", x)
    for at in (f"{kind}.encoder.layer.{i}" for i in range(2)):
        q, k, v = (
            np.split(linear(f"{at}.attention.self.{p}", x), 2, 1) for p in ("query", "key", "value")
        )
        heads = np.hstack([softmax(q[i] @ k[i].T / np.sqrt(WIDTH / 2)) @ v[i] for i in range(2)])
        x = norm(
            f"{at}.attention.output.LayerNorm", x + linear(f"{at}.attention.output.dense", heads)
        )
        inner = linear(f"{at}.intermediate.dense", x)
        x = norm(
            f"{at}.output.LayerNorm",
            x + linear(f"{at}.output.dense", inner * (1 + erf(inner / 2**0.5)) / 2),
        )
    hidden, classes = _head(kind)
    return softmax(linear(classes, np.tanh(linear(hidden, x[0]))))
