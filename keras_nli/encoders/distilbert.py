"""Opens DistilBERT (Sanh et al. 2019): BERT's network under other names, with no segments."""

from typing import Any

import numpy as np

from keras_nli.encoders.encoder import Family
from keras_nli.encoders.head import Head
from keras_nli.encoders.text_tower import TextTower
from keras_nli.encoders.weights import Weights
from keras_nli.layers import Transformer

# The name in Transformers of each layer of a block.
_BLOCK = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "mix": "attention.out_lin",
    "first_norm": "sa_layer_norm",
    "widen": "ffn.lin1",
    "narrow": "ffn.lin2",
    "second_norm": "output_layer_norm",
}


class DistilBertTower(TextTower):
    network = Transformer

    def _read_config(self) -> dict[str, Any]:
        config = self.config
        config.require(activation="gelu")
        return {
            "pieces": config.size("vocab_size") + 1,
            "positions": self.max_length,
            "segments": 1,
            "blocks": config.size("n_layers"),
            "width": (width := config.size("dim")),
            "heads": config.heads("n_heads", width),
            "inner_width": config.size("hidden_dim"),
        }

    def tensors_of(self, layer: Transformer) -> dict[str, np.ndarray]:
        """Our one segment's vector starts at zero, but is trained, and is added to every token."""
        tensors = super().tensors_of(layer)
        tensors["embeddings.position_embeddings.weight"] += layer.segments.get_vectors()
        return tensors

    def settings_of(self, layer: Transformer) -> dict[str, Any]:
        return {"n_layers": len(layer.blocks)}

    def _fill(self, layer: Transformer, weights: Weights) -> None:
        weights.fill_subwords("embeddings.word_embeddings", layer.pieces)
        weights.fill_table("embeddings.position_embeddings", layer.positions)
        weights.fill({"embeddings.LayerNorm": layer.norm})
        weights.fill_blocks("transformer.layer", layer.blocks, _BLOCK)


class DistilBertHead(Head):
    pooler = "pre_classifier"
    activation = "relu"


DISTILBERT = Family("distilbert", DistilBertTower, DistilBertHead)
