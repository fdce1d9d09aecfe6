"""Opens DeBERTa-v2, DeBERTa-v3 and mDeBERTa, which share one network (He et al. 2021, 2023)."""

from typing import Any

from keras_nli.encoders.bert import BLOCK as BERT_BLOCK
from keras_nli.encoders.encoder import Family
from keras_nli.encoders.head import Head
from keras_nli.encoders.text_tower import TextTower
from keras_nli.encoders.weights import Weights
from keras_nli.layers.transformers.blocks import exact_gelu
from keras_nli.layers.transformers.deberta import DebertaNetwork

_BLOCK = BERT_BLOCK | {name: f"attention.self.{name}_proj" for name in ("query", "key", "value")}


class DebertaTower(TextTower):
    network = DebertaNetwork

    def _read_config(self) -> dict[str, Any]:
        config = self.config
        width = config.size("hidden_size")
        heads = config.heads("num_attention_heads", width)
        self._check_attention()
        config.require(
            hidden_act="gelu",
            pooler_hidden_act="gelu",
            pooler_hidden_size=width,
            embedding_size=width,
            attention_head_size=width // heads,
            type_vocab_size=0,
            conv_groups=1,
        )
        # A max_relative_positions of -1, the usual one, stands for max_position_embeddings.
        max_distance = config.get("max_relative_positions", int, -1)
        max_distance = max_distance if max_distance > 0 else self.max_length
        buckets = config.size("position_buckets")
        if not 2 <= buckets // 2 < max_distance - 1:
            raise config.damaged(
                "position_buckets", f"which does not suit {max_distance} positions"
            )
        return {
            "pieces": config.size("vocab_size") + 1,
            "blocks": config.size("num_hidden_layers"),
            "heads": heads,
            "width": width,
            "inner_width": config.size("intermediate_size"),
            "buckets": buckets,
            "max_distance": max_distance,
            "convolution": config.choice("conv_kernel_size", [0, 1, 3, 5, 7], default=0),
            "convolution_activation": config.choice("conv_act", ["gelu", "tanh"], default="tanh"),
            "epsilon": config.number("layer_norm_eps", 1e-7),
        }

    def _check_attention(self) -> None:
        """Refuse any attention but that of the published models. Transformers' defaults differ."""
        config = self.config
        config.choice("relative_attention", [True], default=False)
        config.choice("position_biased_input", [False], default=True)
        config.choice("share_att_key", [True], default=False)
        config.choice("norm_rel_ebd", ["layer_norm"], default="none")
        terms = config.get("pos_att_type", str | list, [])
        listed = terms.split("|") if isinstance(terms, str) else terms
        if {str(term).strip().lower() for term in listed} != {"p2c", "c2p"}:
            raise config.unsupported("pos_att_type", terms, "p2c|c2p")

    def _fill(self, layer: DebertaNetwork, weights: Weights) -> None:
        weights.fill_subwords("embeddings.word_embeddings", layer.pieces)
        weights.fill_table("encoder.rel_embeddings", layer.distances)
        weights.fill({"embeddings.LayerNorm": layer.norm, "encoder.LayerNorm": layer.distance_norm})
        weights.fill_blocks("encoder.layer", layer.blocks, _BLOCK)
        if layer.convolution is not None:
            weights.fill({"encoder.conv.conv": layer.convolution})
            weights.fill({"encoder.conv.LayerNorm": layer.convolution_norm})


class DebertaHead(Head):
    activation = staticmethod(exact_gelu)


DEBERTA = Family("deberta", DebertaTower, DebertaHead)
