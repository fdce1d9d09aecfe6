"""ESIM's comparison of two sentences, with known relations between their words."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.local_inference import LocalInference
from keras_nli.layers.masking import Shape, Tensor, map_tokens, sentences_and_masks
from keras_nli.layers.soft_alignment import align


@serializable
class KnowledgeInference(LocalInference):
    """`LocalInference` with outside knowledge r of each pair of words (KIM: Chen et al. 2018).

        e_ij = a_i · b_j + λ [any r_ij]
        m_a  = relu(Dense([a; ã; a − ã; a ⊙ ã; γ Σ_j α_ij r_ij]))

    Args:
        units: The width of the projection.
        attraction: λ, which is added to the alignment score of two related words.
        emphasis: γ, the factor on the aligned relations. They are a few inputs among thousands, and
            would otherwise have little effect early in training.
        **kwargs: `enhance` and `kernel_initializer`, as for `LocalInference`.

    Call arguments:
        inputs: `[a, b, a_to_b, b_to_a]`. The sentences are `[batch, a, width]` and
            `[batch, b, width]`. The relations are `[batch, a, b, relations]` and
            `[batch, b, a, relations]`, as `WordRelations` returns them.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.

    Returns:
        `[m_a, m_b]`, `[batch, length, units]` each, with their sentences' masks and zeros for
        padding; and the alignment weights, `[batch, a, b]` and `[batch, b, a]`.

    Example:
        >>> a, b = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> a_to_b, b_to_a = np.zeros((2, 7, 5, 6)), np.zeros((2, 5, 7, 6))
        >>> (m_a, m_b), weights = keras_nli.layers.KnowledgeInference(4)([a, b, a_to_b, b_to_a])
        >>> tuple(m_a.shape), tuple(m_b.shape)
        ((2, 7, 4), (2, 5, 4))
    """

    def __init__(
        self, units: int, attraction: float = 5.0, emphasis: float = 10.0, **kwargs: Any
    ) -> None:
        super().__init__(units, **kwargs)
        self.attraction, self.emphasis = attraction, emphasis

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape[:2])
        self.from_relations = self.dense(
            "from_relations", input_shape[2][-1], self.projection.units, use_bias=False
        )

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> tuple[list[Tensor], list[Tensor]]:
        (a, b), masks = sentences_and_masks(inputs[:2], mask and mask[:2])
        relations = inputs[2:]
        scores = ops.einsum("bid,bjd->bij", a, b) + self.attraction * ops.max(relations[0], -1)
        aligned, weights = align(a, b, scores, *masks)
        aligned_relations = [
            ops.sum(w[..., None] * r, 2) for w, r in zip(weights, relations, strict=True)
        ]

        def compare(x: Tensor, aligned: Tensor, aligned_relations: Tensor) -> Tensor:
            return ops.relu(
                self._project(x, aligned) + self.from_relations(self.emphasis * aligned_relations)
            )

        return map_tokens(compare, [a, b], aligned, aligned_relations, masks=masks), weights

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return super().compute_mask(inputs[:2], previous_mask and previous_mask[:2])

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return super().compute_output_shape(input_shape[:2])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "attraction": self.attraction, "emphasis": self.emphasis}
