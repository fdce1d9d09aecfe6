"""The config and the random tensors of a tiny encoder of each family, under Transformers' names.

A change to either needs new reference outputs: run `tools/record_encoders.py`.
"""

import numpy as np

WIDTH, INNER = 16, 24
_SQUARE, _NORM = (WIDTH, WIDTH), (WIDTH,)

_SIZES = {
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
}
CONFIGS = {
    "bert": {**_SIZES, "type_vocab_size": 2},
    "roberta": {**_SIZES, "type_vocab_size": 1},
    "xlm-roberta": {**_SIZES, "type_vocab_size": 1, "layer_norm_eps": 1e-2},
    "distilbert": {"n_layers": 2, "n_heads": 2, "dim": WIDTH, "hidden_dim": INNER},
    "deberta-v2": {
        **_SIZES,
        "relative_attention": True,
        "position_biased_input": False,
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "pos_att_type": ["p2c", "c2p"],
        "position_buckets": 8,
        "pooler_hidden_size": WIDTH,
    },
    "bart": {
        "d_model": WIDTH,
        **{f"{stack}_layers": 2 for stack in ("encoder", "decoder")},
        **{f"{stack}_attention_heads": 2 for stack in ("encoder", "decoder")},
        **{f"{stack}_ffn_dim": INNER for stack in ("encoder", "decoder")},
    },
    "modernbert": {
        **_SIZES,
        "num_hidden_layers": 3,
        "global_attn_every_n_layers": 2,
        "local_attention": 6,
        "global_rope_theta": 900.0,
        "local_rope_theta": 30.0,
        "classifier_pooling": "mean",
        **dict.fromkeys([f"{x}_token_id" for x in ("pad", "bos", "eos", "cls", "sep")], 1),
    },
}


def draw(config, head):
    """A weight and a bias for each module, also where Transformers would ignore the bias."""
    encoder, (hidden, classifier) = _FAMILIES[config["model_type"]](config)
    shapes = encoder
    if head:
        shapes |= {hidden: _SQUARE, classifier: (len(config["id2label"]), WIDTH)}
    random, tensors = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = random.normal(len(shape) == 1, 0.3, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    return {name: tensor.astype("float32") for name, tensor in tensors.items()}


def _stack(name, count, block):
    return {f"{name}.{i}.{module}": shape for i in range(count) for module, shape in block.items()}


def _under(prefix, shapes):
    return {f"{prefix}.{name}": shape for name, shape in shapes.items()}


def _embeddings(config):
    shapes = {
        "word_embeddings": (config["vocab_size"], WIDTH),
        "position_embeddings": (config["max_position_embeddings"], WIDTH),
    }
    if segments := config.get("type_vocab_size"):
        shapes["token_type_embeddings"] = (segments, WIDTH)
    return _under("embeddings", {**shapes, "LayerNorm": _NORM})


def _bert_blocks(config, suffix=""):
    block = {
        **{f"attention.self.{x}{suffix}": _SQUARE for x in ("query", "key", "value")},
        "attention.output.dense": _SQUARE,
        "attention.output.LayerNorm": _NORM,
        "intermediate.dense": (INNER, WIDTH),
        "output.dense": (WIDTH, INNER),
        "output.LayerNorm": _NORM,
    }
    return _stack("encoder.layer", config["num_hidden_layers"], block)


def _bert(config):
    shapes = _embeddings(config) | _bert_blocks(config)
    return _under("bert", shapes), ["bert.pooler.dense", "classifier"]


def _roberta(config):
    shapes = _embeddings(config) | _bert_blocks(config)
    return _under("roberta", shapes), ["classifier.dense", "classifier.out_proj"]


def _distilbert(config):
    block = {
        **{f"attention.{x}_lin": _SQUARE for x in ("q", "k", "v", "out")},
        "sa_layer_norm": _NORM,
        "ffn.lin1": (INNER, WIDTH),
        "ffn.lin2": (WIDTH, INNER),
        "output_layer_norm": _NORM,
    }
    shapes = _embeddings(config) | _stack("transformer.layer", config["n_layers"], block)
    return _under("distilbert", shapes), ["pre_classifier", "classifier"]


def _deberta(config):
    shapes = _embeddings(config) | _bert_blocks(config, "_proj")
    del shapes["embeddings.position_embeddings"]
    shapes["encoder.rel_embeddings"] = (2 * config["position_buckets"], WIDTH)
    shapes["encoder.LayerNorm"] = _NORM
    if size := config.get("conv_kernel_size"):
        shapes |= {"encoder.conv.conv": (*_SQUARE, size), "encoder.conv.LayerNorm": _NORM}
    return _under("deberta", shapes), ["pooler.dense", "classifier"]


def _bart(config):
    def attention(name):
        projections = {f"{name}.{x}_proj": _SQUARE for x in ("q", "k", "v", "out")}
        return {**projections, f"{name}_layer_norm": _NORM}

    feed_forward = {"fc1": (INNER, WIDTH), "fc2": (WIDTH, INNER), "final_layer_norm": _NORM}
    encoder_block = attention("self_attn") | feed_forward
    decoder_block = encoder_block | attention("encoder_attn")
    shapes = {"shared": (config["vocab_size"], WIDTH)}
    for stack, block in [("encoder", encoder_block), ("decoder", decoder_block)]:
        shapes[f"{stack}.embed_positions"] = (config["max_position_embeddings"] + 2, WIDTH)
        shapes[f"{stack}.layernorm_embedding"] = _NORM
        shapes |= _stack(f"{stack}.layers", config[f"{stack}_layers"], block)
    return _under("model", shapes), ["classification_head.dense", "classification_head.out_proj"]


def _modernbert(config):
    block = {
        "attn_norm": _NORM,
        "attn.Wqkv": (3 * WIDTH, WIDTH),
        "attn.Wo": _SQUARE,
        "mlp_norm": _NORM,
        "mlp.Wi": (2 * INNER, WIDTH),
        "mlp.Wo": (WIDTH, INNER),
    }
    shapes = {
        "embeddings.tok_embeddings": (config["vocab_size"], WIDTH),
        "embeddings.norm": _NORM,
        **_stack("layers", config["num_hidden_layers"], block),
        "final_norm": _NORM,
    }
    del shapes["layers.0.attn_norm"]
    return {**_under("model", shapes), "head.norm": _NORM}, ["head.dense", "classifier"]


_FAMILIES = {
    "bert": _bert,
    "roberta": _roberta,
    "xlm-roberta": _roberta,
    "distilbert": _distilbert,
    "deberta-v2": _deberta,
    "bart": _bart,
    "modernbert": _modernbert,
}
