"""Opens ModernBERT (Warner et al. 2024)."""

from typing import Any

import keras

from keras_nli.encoders.encoder import Family
from keras_nli.encoders.head import Head
from keras_nli.encoders.text_tower import TextTower
from keras_nli.encoders.weights import Weights
from keras_nli.layers.transformers.blocks import exact_gelu
from keras_nli.layers.transformers.modernbert import ModernBertNetwork

_GLOBAL, _LOCAL = "full_attention", "sliding_attention"
# The name in Transformers of each layer of a block that has a module to itself.
_BLOCK = {"mix": "attn.Wo", "second_norm": "mlp_norm", "narrow": "mlp.Wo"}


class ModernBertTower(TextTower):
    network = ModernBertNetwork

    def _read_config(self) -> dict[str, Any]:
        config = self.config
        config.require(
            hidden_activation="gelu",
            classifier_activation="gelu",
            attention_bias=False,
            mlp_bias=False,
            norm_bias=False,
            rope_scaling=None,
        )
        pooling = config.choice("classifier_pooling", ["cls", "mean"], default="cls")
        return {
            "pieces": config.size("vocab_size") + 1,
            "blocks": (blocks := config.size("num_hidden_layers")),
            "width": (width := config.size("hidden_size")),
            "heads": config.heads("num_attention_heads", width),
            "inner_width": config.size("intermediate_size"),
            "global_every": self._global_every(blocks),
            "reach": config.size("local_attention", 128) // 2,
            "global_base": self._rotary_base(_GLOBAL, config.number("global_rope_theta", 160_000)),
            "local_base": self._rotary_base(_LOCAL, config.number("local_rope_theta", 10_000)),
            "pooling": "first" if pooling == "cls" else "mean",
            "epsilon": config.number("norm_eps", 1e-5),
        }

    def settings_of(self, layer: ModernBertNetwork) -> dict[str, Any]:
        kinds = self.config.get("layer_types", list, [])[: len(layer.blocks)]
        return super().settings_of(layer) | ({"layer_types": kinds} if kinds else {})

    def _global_every(self, blocks: int) -> int:
        """Transformers 4 writes the period of the global blocks. Version 5 lists every block."""
        if not (kinds := self.config.get("layer_types", list, [])):
            return self.config.size("global_attn_every_n_layers", 3)
        for period in range(1, blocks + 1):
            if kinds == [_LOCAL if i % period else _GLOBAL for i in range(blocks)]:
                return period
        raise self.config.unsupported("layer_types", kinds, f"{_GLOBAL} at regular intervals")

    def _rotary_base(self, kind: str, older: float) -> float:
        """The base for one kind of block: from Transformers 5's key, or else the `older` one."""
        rope = self.config.get("rope_parameters", dict, {}).get(kind) or {}
        if not isinstance(rope, dict) or rope.get("rope_type", "default") != "default":
            raise self.config.unsupported("rope_parameters", rope, "the default rope_type")
        if not isinstance(base := rope.get("rope_theta", older), int | float):
            raise self.config.damaged("rope_parameters", "whose rope_theta is not a number")
        return float(base)

    def _fill(self, layer: ModernBertNetwork, weights: Weights) -> None:
        weights.fill_subwords("embeddings.tok_embeddings", layer.pieces)
        weights.fill({"embeddings.norm": layer.norm, "final_norm": layer.final_norm})
        weights.fill_blocks("layers", layer.blocks, _BLOCK)
        for i, block in enumerate(layer.blocks):
            weights.fill_split(f"layers.{i}.attn.Wqkv", [block.query, block.key, block.value])
            weights.fill_split(f"layers.{i}.mlp.Wi", [block.gate, block.widen])
            if block.first_norm is not None:
                weights.fill({f"layers.{i}.attn_norm": block.first_norm})


class ModernBertHead(Head):
    pooler = "head.dense"

    def hidden_layer(self) -> keras.Layer:
        """A dense layer and a normalisation, which masked language modelling has trained too."""
        use_bias = self._config.get("classifier_bias", bool, False)
        epsilon = self._config.number("norm_eps", 1e-5)
        dense = keras.layers.Dense(self._width, exact_gelu, use_bias=use_bias)
        norm = keras.layers.LayerNormalization(epsilon=epsilon, center=False)
        layer = keras.Sequential([keras.Input((self._width,)), dense, norm], name="hidden")
        if self._weights and f"{self.pooler}.weight" in self._weights:
            self._weights.fill(self.modules_of(layer))
        return layer

    def modules_of(self, hidden: keras.Layer) -> dict[str, keras.Layer]:
        return dict(zip([self.pooler, "head.norm"], hidden.layers, strict=True))


MODERNBERT = Family("model", ModernBertTower, ModernBertHead)
