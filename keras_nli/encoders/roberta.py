"""Opens RoBERTa (Liu et al. 2019) and XLM-R (Conneau et al. 2020), which differ only in tokenizer.

The network is BERT's, with other rules for positions and segments.
"""

from typing import Any

import numpy as np

from keras_nli.encoders.bert import BertTower
from keras_nli.encoders.encoder import Family
from keras_nli.encoders.head import Head


class RobertaTower(BertTower):
    @property
    def max_length(self) -> int:
        """Positions count from the padding id plus 1, so the rows before that are never read."""
        padding_id = self.config.get("pad_token_id", int, 1)
        rows = self.config.size("max_position_embeddings")
        if not 0 <= padding_id < rows - 1:
            raise self.config.damaged("pad_token_id", "which leaves no positions")
        return rows - padding_id - 1

    def tensors_of(self, layer: Any) -> dict[str, np.ndarray]:
        tensors, name = super().tensors_of(layer), "embeddings.token_type_embeddings.weight"
        return tensors | {name: tensors[name].repeat(super()._segments(), axis=0)}

    def _segments(self) -> int:
        """Every token is in segment 0, however many segments the config declares."""
        return 1


class RobertaHead(Head):
    pooler = "classifier.dense"
    classifier = "classifier.out_proj"


ROBERTA = Family("roberta", RobertaTower, RobertaHead)
