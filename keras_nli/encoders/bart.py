"""Opens BART (Lewis et al. 2020)."""

import math
from typing import Any

from keras_nli.encoders.encoder import Family
from keras_nli.encoders.head import Head
from keras_nli.encoders.text_tower import TextTower
from keras_nli.encoders.weights import Weights
from keras_nli.layers.transformers.bart import BartNetwork

# BART's tables of positions begin with two rows that are never read.
_POSITIONS = slice(2, None)

# The name in Transformers of each layer of a block.
_ATTENTION = {"query": "q_proj", "key": "k_proj", "value": "v_proj", "mix": "out_proj"}
_ENCODER_BLOCK = {
    **{ours: f"self_attn.{theirs}" for ours, theirs in _ATTENTION.items()},
    "first_norm": "self_attn_layer_norm",
    "widen": "fc1",
    "narrow": "fc2",
    "second_norm": "final_layer_norm",
}
_DECODER_BLOCK = {
    **_ENCODER_BLOCK,
    **{f"cross_{ours}": f"encoder_attn.{theirs}" for ours, theirs in _ATTENTION.items()},
    "cross_norm": "encoder_attn_layer_norm",
}
# Three modules share the subwords' table, and a file may hold it under any of their names.
_SUBWORDS = ["shared", "encoder.embed_tokens", "decoder.embed_tokens"]


class BartTower(TextTower):
    network = BartNetwork

    def _read_config(self) -> dict[str, Any]:
        config = self.config
        width, inner_width = config.size("d_model"), config.size("encoder_ffn_dim")
        heads = config.heads("encoder_attention_heads", width)
        config.require(
            activation_function="gelu",
            decoder_attention_heads=heads,
            decoder_ffn_dim=inner_width,
            tie_word_embeddings=True,
        )
        is_scaled = config.get("scale_embedding", bool, False)
        return {
            "pieces": config.size("vocab_size") + 1,
            "positions": self.max_length,
            "blocks": config.size("encoder_layers"),
            "decoder_blocks": config.size("decoder_layers"),
            "heads": heads,
            "width": width,
            "inner_width": inner_width,
            "start_id": config.get("decoder_start_token_id", int, 2) + 1,
            "embedding_scale": math.sqrt(width) if is_scaled else 1.0,
        }

    def settings_of(self, layer: BartNetwork) -> dict[str, Any]:
        blocks = {"encoder_layers": len(layer.blocks), "decoder_layers": len(layer.decoder_blocks)}
        return super().settings_of(layer) | blocks

    def _cut_to(self, blocks: int) -> dict[str, Any]:
        decoder_blocks = min(blocks, self.arguments["decoder_blocks"])
        return {**self.arguments, "blocks": blocks, "decoder_blocks": decoder_blocks}

    def _fill(self, layer: BartNetwork, weights: Weights) -> None:
        stored = (name for name in _SUBWORDS if f"{name}.weight" in weights)
        weights.fill_subwords(next(stored, _SUBWORDS[0]), layer.pieces)
        weights.fill_table("encoder.embed_positions", layer.positions, _POSITIONS)
        weights.fill({"encoder.layernorm_embedding": layer.norm})
        weights.fill_blocks("encoder.layers", layer.blocks, _ENCODER_BLOCK)
        weights.fill_table("decoder.embed_positions", layer.decoder_positions, _POSITIONS)
        weights.fill({"decoder.layernorm_embedding": layer.decoder_norm})
        weights.fill_blocks("decoder.layers", layer.decoder_blocks, _DECODER_BLOCK)


class BartHead(Head):
    pooler = "classification_head.dense"
    classifier = "classification_head.out_proj"


BART = Family("model", BartTower, BartHead)
