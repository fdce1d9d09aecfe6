"""Loads a BERT, RoBERTa or DistilBERT checkpoint into Keras layers.

keras-hub 0.32 reads these too, but not exactly: it drops RoBERTa's segment embedding and
classification head, and gives BERT an approximate GELU.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import keras
import numpy as np

from keras_nli.data.labels import fold_label
from keras_nli.errors import UserError, import_extra
from keras_nli.layers import Transformer
from keras_nli.storage import hub


@dataclass(frozen=True)
class _Family:
    """Maps our names for sizes and layers to one architecture's config keys and weight names."""

    sizes: dict[str, str]
    block: str
    parts: dict[str, str]
    hidden: str
    classes: str = "classifier"
    activation: str = "tanh"
    skipped_positions: int = 0


_SIZES = {
    "blocks": "num_hidden_layers",
    "heads": "num_attention_heads",
    "width": "hidden_size",
    "inner_width": "intermediate_size",
}
_PARTS = {
    **{name: f"attention.self.{name}" for name in ("query", "key", "value")},
    "mix": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}
_ROBERTA = _Family(_SIZES, "encoder", _PARTS, "classifier.dense", "classifier.out_proj", "tanh", 2)
_FAMILIES = {
    "bert": _Family(_SIZES, "encoder", _PARTS, "pooler.dense"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "distilbert": _Family(
        {"blocks": "n_layers", "heads": "n_heads", "width": "dim", "inner_width": "hidden_dim"},
        "transformer",
        {
            **{name: f"attention.{name[0]}_lin" for name in ("query", "key", "value")},
            "mix": "attention.out_lin",
            "first_norm": "sa_layer_norm",
            "widen": "ffn.lin1",
            "narrow": "ffn.lin2",
            "second_norm": "output_layer_norm",
        },
        "pre_classifier",
        activation="relu",
    ),
}


class Checkpoint:
    """Makes layers that start from a pretrained encoder's weights.

    Args:
        source: `hf://OWNER/NAME`, or a folder.
        shape_only: Read only the config and leave the weights random, to inspect a model's inputs
            and outputs without downloading the weights.
    """

    def __init__(self, source: str, shape_only: bool = False) -> None:
        self.source, self.shape_only = source, shape_only
        self.config = config = hub.read(source, hub.CONFIG)
        if (kind := str(config.get("model_type"))) not in _FAMILIES:
            raise UserError(f"{source} is a '{kind}' model, not one of {', '.join(_FAMILIES)}.")
        self.family = _FAMILIES[kind]
        usual = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}
        for key, value in usual.items():
            if config.get(key, value) != value:
                raise UserError(f"{source} has {key}={config[key]}, and only {value} is built.")
        try:
            self.shape = {
                "pieces": config["vocab_size"] + 1,  # Our ids count from 1, since 0 is padding.
                "positions": config["max_position_embeddings"] - self.family.skipped_positions,
                "segments": config.get("type_vocab_size", 1),
                "epsilon": config.get("layer_norm_eps", 1e-12),
                **{ours: config[theirs] for ours, theirs in self.family.sizes.items()},
            }
        except KeyError as error:
            raise UserError(f"The {hub.CONFIG} of {source} lacks the key {error}.") from None

    @property
    def labels(self) -> list[str]:
        """The labels of the classification head, in the config's order. Empty with no head."""
        if not (weights := self._find(self.family.classes)):
            return []
        names = self.config.get("id2label") or {}
        return [fold_label(names.get(str(i), f"label_{i}")) for i in range(len(weights[1]))]

    def transformer(
        self, dropout: float, return_states: bool, blocks: int | None = None
    ) -> Transformer:
        """The encoder, or just its first `blocks`."""
        shape = self.shape | ({"blocks": blocks} if blocks else {})
        if shape["blocks"] > (most := self.shape["blocks"]):
            raise UserError(f"model.blocks is {blocks}, but {self.source} has only {most}.")
        layer = Transformer(
            **shape, dropout=dropout, return_states=return_states, name="transformer"
        )
        if not self.shape_only:
            try:
                self._fill(layer)
            except (KeyError, ValueError) as error:
                raise UserError(
                    f"The weights of {self.source} do not fit its config: {error}"
                ) from None
        return layer

    def hidden_layer(self) -> keras.layers.Dense:
        """The pooler: the dense layer over the first token. It is random if the file has none."""
        width = self.shape["width"]
        layer = keras.layers.Dense(width, self.family.activation, name="hidden")
        layer.build((None, width))
        if weights := self._find(self.family.hidden):
            layer.set_weights(weights)
        return layer

    def start_classes(self, layer: keras.layers.Dense, labels: Sequence[str]) -> None:
        """Copy the classification head into `layer`, if it has the same labels in any order."""
        theirs = self.labels
        if theirs and sorted(theirs) == sorted(map(fold_label, labels)):
            order = [theirs.index(fold_label(label)) for label in labels]
            layer.set_weights([w[..., order] for w in self._find(self.family.classes)])

    def _fill(self, layer: Transformer) -> None:
        tensors, family = self._tensors, self.family
        layer.pieces.set_vectors(
            np.pad(tensors["embeddings.word_embeddings.weight"], [(1, 0), (0, 0)])
        )
        positions = tensors["embeddings.position_embeddings.weight"]
        layer.positions.set_vectors(positions[family.skipped_positions :])
        none = np.zeros_like(positions[:1])
        layer.segments.set_vectors(tensors.get("embeddings.token_type_embeddings.weight", none))
        parts = {"embeddings.LayerNorm": layer.norm}
        for i, block in enumerate(layer.blocks):
            for ours, theirs in family.parts.items():
                parts[f"{family.block}.layer.{i}.{theirs}"] = getattr(block, ours)
        for name, part in parts.items():
            part.set_weights([tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]])

    def _find(self, name: str) -> list[np.ndarray]:
        if self.shape_only or f"{name}.weight" not in self._tensors:
            return []
        return [self._tensors[f"{name}.weight"].T, self._tensors[f"{name}.bias"]]

    @cached_property
    def _tensors(self) -> dict[str, Any]:
        safetensors = import_extra("safetensors.numpy", "pretrained")
        path = hub.locate(self.source, hub.WEIGHTS)
        try:
            tensors = safetensors.load_file(path)
        except Exception as error:  # Its own error class is not public.
            raise UserError(f"{path} is truncated or damaged: {error}") from None
        return {_plain(name): x.astype(np.float32, copy=False) for name, x in tensors.items()}


def _plain(name: str) -> str:
    """A weight's name without its family's prefix, and with old LayerNorm names updated."""
    prefix, _, rest = name.partition(".")
    name = rest if prefix in _FAMILIES else name
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
