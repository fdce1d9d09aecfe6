"""Tiny random encoders in the Hugging Face layout, and their equations in NumPy."""

import json
import string

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf

from tests import toy
from tests.layers.reference import softmax

WIDTH, LABELS = 16, ["CONTRADICTION", "entailment", "neutral"]
_WORDS = {
    w.strip(".").lower() for r in toy.rows() for w in r["premise"].split() + r["hypothesis"].split()
}
_PIECES = [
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
    p: i for i, p in enumerate([*sorted(set(_PIECES)), *(f"##{c}" for c in string.ascii_lowercase)])
}


def write_encoder(folder, kind="bert", head=False):
    """Whatever its kind, it has BERT's tokenizer."""
    folder.mkdir(parents=True)
    random, n = np.random.default_rng(0), WIDTH
    shapes = {
        "embeddings.word_embeddings": (len(IDS), n),
        "embeddings.position_embeddings": (64, n),
        "embeddings.token_type_embeddings": (2 if kind == "bert" else 1, n),
        "embeddings.LayerNorm": (n,),
    }
    for i in range(2):
        block = {f"attention.self.{x}": (n, n) for x in ("query", "key", "value")}
        block |= {"attention.output.dense": (n, n), "attention.output.LayerNorm": (n,)}
        block |= {"intermediate.dense": (24, n), "output.dense": (n, 24), "output.LayerNorm": (n,)}
        shapes |= {f"encoder.layer.{i}.{name}": shape for name, shape in block.items()}
    shapes = {f"{kind}.{name}": shape for name, shape in shapes.items()}
    if head:
        shapes |= dict(zip(_head(kind), [(n, n), (3, n)], strict=True))
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.3, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    save_file({k: v.astype("float32") for k, v in weights.items()}, folder / "model.safetensors")

    config = {
        "model_type": kind,
        "vocab_size": len(IDS),
        "max_position_embeddings": 64,
        "type_vocab_size": 2 if kind == "bert" else 1,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "hidden_size": n,
        "intermediate_size": 24,
        "id2label": dict(enumerate(LABELS)),
    }
    (folder / "config.json").write_text(json.dumps(config))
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
    """For two lists of pieces, in the order of `LABELS`."""
    w = load_file(folder / "model.safetensors")

    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    pieces = ["[CLS]", *premise, "[SEP]", *hypothesis, "[SEP]"]
    places = np.arange(len(pieces))
    rows = {
        "word": [IDS[piece] for piece in pieces],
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
