"""Opens BERT (Devlin et al. 2019).

keras-hub 0.32 reads BERT and RoBERTa too, but not exactly: it drops RoBERTa's segment embedding and
classification head, and gives BERT an approximate GELU.
"""

from typing import Any

from keras_nli.encoders.encoder import Family
from keras_nli.encoders.head import Head
from keras_nli.encoders.text_tower import TextTower
from keras_nli.encoders.weights import Weights
from keras_nli.layers import Transformer

# The name in Transformers of each layer of a block.
BLOCK = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}


class BertTower(TextTower):
    network = Transformer

    def _read_config(self) -> dict[str, Any]:
        config = self.config
        config.require(hidden_act="gelu", position_embedding_type="absolute", is_decoder=False)
        return {
            "pieces": config.size("vocab_size") + 1,  # Our ids count from 1, since 0 is padding.
            "positions": self.max_length,
            "segments": self._segments(),
            "blocks": config.size("num_hidden_layers"),
            "width": (width := config.size("hidden_size")),
            "heads": config.heads("num_attention_heads", width),
            "inner_width": config.size("intermediate_size"),
            "epsilon": config.number("layer_norm_eps", 1e-12),
        }

    def _segments(self) -> int:
        return self.config.size("type_vocab_size", 2)

    def _fill(self, layer: Transformer, weights: Weights) -> None:
        weights.fill_subwords("embeddings.word_embeddings", layer.pieces)
        first_position = self.config.size("max_position_embeddings") - self.max_length
        positions, segments = slice(first_position, None), slice(self._segments())
        weights.fill_table("embeddings.position_embeddings", layer.positions, positions)
        weights.fill_table("embeddings.token_type_embeddings", layer.segments, segments)
        weights.fill({"embeddings.LayerNorm": layer.norm})
        weights.fill_blocks("encoder.layer", layer.blocks, BLOCK)


BERT = Family("bert", BertTower, Head)
