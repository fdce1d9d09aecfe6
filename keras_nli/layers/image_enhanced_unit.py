"""IEMLRN's sentence encoder, which attends to a photo."""

from typing import Any

from keras import ops, tree

from keras_nli.layers.attentive_pooling import AttentivePooling
from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.co_attention import CoAttention
from keras_nli.layers.fuse_gate import FuseGate
from keras_nli.layers.masking import (
    Shape,
    Tensor,
    first_shape,
    map_tokens,
    masked_max,
    sentences_and_masks,
    split_like,
    with_width,
    zero_padding,
)


@serializable
class ImageEnhancedUnit(Layer):
    """Turns a sentence into a vector with the help of a photo (Zhang et al. 2018, Eqs. 3 to 5).

        co    = CoAttention(x, image)
        fused = FuseGate(x, co)
        [AttentivePooling(fused, relation); max fused; max x]

    Args:
        attention_units: The width of the self-attention's scoring layer.
        return_details: Whether to return the attention weights and the weights' norm too.

    Call arguments:
        sentences: One sentence, `[batch, length, width]`, or a list of sentences of the same width.
        image: The photo's regions, `[batch, regions, channels]`. Without it, there is no
            co-attention.
        relation: An optional vector that guides the self-attention, `[batch, any width]`.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies it when the sentences are
            the only tensors in the call.
        sentences_mask: The same, under the name that Keras uses when there are other tensors.

    Returns:
        A vector, `[batch, 3 * width]`, for each sentence. With `return_details`, also a dictionary:
        `"attention"` has each sentence's token weights, `[batch, length]`; `"regions"`, given a
        photo, has its region weights, `[batch, length, regions]`; and `"squared_norm"`, `[batch]`,
        repeats the squared norm of the weights that the paper penalises, for `NormPenalty`.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> regions = np.random.rand(2, 49, 16)
        >>> p, h = keras_nli.layers.ImageEnhancedUnit()([premise, hypothesis], image=regions)
        >>> tuple(p.shape), tuple(h.shape)
        ((2, 24), (2, 24))
    """

    def __init__(
        self, attention_units: int = 50, return_details: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.attention_units, self.return_details = attention_units, return_details

    def build(
        self, sentences_shape: Shape, image_shape: Shape = None, relation_shape: Shape = None
    ) -> None:
        tokens = first_shape(sentences_shape)
        if image_shape:
            self.co_attention = self.child(CoAttention, [tokens, image_shape], name="co_attention")
        context = [image_shape] if image_shape else []
        self.fuse_gate = self.child(FuseGate, [tokens, *context], name="fuse_gate")
        guide = [relation_shape] if relation_shape else []
        self.pooling = self.child(
            AttentivePooling, [tokens, *guide], self.attention_units, name="self_attention"
        )

    def call(
        self,
        sentences: Any,
        image: Tensor = None,
        relation: Tensor = None,
        mask: Any = None,
        sentences_mask: Any = None,
    ) -> Any:
        xs, masks = sentences_and_masks(sentences, sentences_mask if mask is None else mask)
        details, arguments = {}, [xs]
        if image is not None:
            contexts, regions = self._co_attend(xs, image)
            arguments.append(contexts)
            details["regions"] = list(map(zero_padding, regions, masks))
        fused = map_tokens(lambda *parts: self.fuse_gate(list(parts)), *arguments, masks=masks)

        guide = [] if relation is None else [relation]
        vectors, details["attention"] = [], []
        for x, f, m in zip(xs, fused, masks, strict=True):
            attended, weights = self.pooling([f, *guide], mask=[m])
            vectors.append(ops.concatenate([attended, masked_max(f, m), masked_max(x, m)], axis=-1))
            details["attention"].append(weights)

        result = tree.pack_sequence_as(sentences, vectors)
        if not self.return_details:
            return result
        shaped = {name: tree.pack_sequence_as(sentences, each) for name, each in details.items()}
        return result, {
            **shaped,
            "squared_norm": ops.full(ops.shape(xs[0])[:1], self._squared_norm()),
        }

    def _co_attend(self, xs: list[Tensor], image: Tensor) -> list[list[Tensor]]:
        """Co-attention for all sentences in one pass, so that the regions are read only once."""
        outputs = self.co_attention([ops.concatenate(xs, axis=1), image])
        return [split_like(y, xs) for y in outputs]

    def _squared_norm(self) -> Tensor:
        penalised = [w for w in self.weights if w is not self.pooling.score.kernel]
        return sum(ops.sum(ops.square(ops.cast(weight, "float32"))) for weight in penalised)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(
        self, sentences_shape: Shape, image_shape: Shape = None, relation_shape: Shape = None
    ) -> Shape:
        vectors = tree.map_shape_structure(lambda s: (s[0], 3 * s[2]), sentences_shape)
        if not self.return_details:
            return vectors
        details = {
            "attention": tree.map_shape_structure(lambda s: s[:2], sentences_shape),
            "squared_norm": tuple(first_shape(sentences_shape)[:1]),
        }
        if image_shape:
            details["regions"] = with_width(sentences_shape, image_shape[1])
        return vectors, details
