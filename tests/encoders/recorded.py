"""The tiny encoders and the pairs for which Transformers' outputs are recorded."""

from pathlib import Path

import numpy as np

from tests.encoders import tiny

FILE = Path(__file__).with_name("recorded.json")
_VOCABULARY = 40

# Each family once, and then the settings that change a family's equations.
CASES = {
    "bert": {"kind": "bert"},
    "roberta": {"kind": "roberta"},
    "xlm-roberta": {"kind": "xlm-roberta"},
    "distilbert": {"kind": "distilbert"},
    "deberta": {"kind": "deberta-v2"},
    "bart": {"kind": "bart"},
    "modernbert": {"kind": "modernbert"},
    "roberta with two segments and another padding id": {
        "kind": "roberta",
        "type_vocab_size": 2,
        "pad_token_id": 3,
    },
    "deberta with a convolution and few distances": {
        "kind": "deberta-v2",
        "conv_kernel_size": 3,
        "conv_act": "gelu",
        "pos_att_type": "p2c|c2p",
        "max_relative_positions": 12,
    },
    "bart with scaled embeddings and a short decoder": {
        "kind": "bart",
        "scale_embedding": True,
        "decoder_layers": 1,
        "decoder_start_token_id": 0,
    },
    "modernbert as Transformers 5 writes it, pooling its first token": {
        "kind": "modernbert",
        "classifier_pooling": "cls",
        "classifier_bias": True,
        "layer_types": ["full_attention", "sliding_attention", "sliding_attention"],
        "rope_parameters": {
            "full_attention": {"rope_type": "default", "rope_theta": 500.0},
            "sliding_attention": {"rope_type": "default", "rope_theta": 7.0},
        },
    },
}

# The encoder's own ids, laid out as RoBERTa's are. The ordinary ones avoid every padding id.
PAIRS = [
    ([0, *range(4, 21), 2], [2, 30, 5, 2]),
    ([0, 9, 2], [2, *range(39, 31, -1), 2]),
    ([0, 2], [2, 2]),
]


def write(folder, case):
    return tiny.write_encoder(folder, head=True, vocab_size=_VOCABULARY, **CASES[case])


def inputs():
    """The pairs as our models take them: ids plus 1, and each sentence padded on its own."""
    sides = []
    for sentences in zip(*PAIRS, strict=True):
        padded = np.zeros((len(sentences), max(map(len, sentences))), np.int32)
        for row, ids in zip(padded, sentences, strict=True):
            row[: len(ids)] = np.add(ids, 1)
        sides.append(padded)
    return sides


def digest(states):
    """One number for each token's state, which keeps the record small."""
    return np.asarray(states) @ np.cos(np.arange(tiny.WIDTH))
