"""Helpers for padded sentences. A reduction over nothing but padding returns zeros."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from keras import ops, tree

from keras_nli.layers.kernels import switch, tokenwise

Tensor = Any
Shape = Any

# What replaces a masked value: far below any score or activation, yet finite in float16.
_MASKED = -3e4


def look_up(table: Tensor, ids: Tensor) -> Tensor:
    """The rows of a weight."""
    return tokenwise.look_up(table, ids) if switch.fast() else ops.take(table, ids, axis=0)


def sentences_and_masks(inputs: Any, mask: Any) -> tuple[list[Tensor], list[Tensor]]:
    """One sentence or several, as a list, with a boolean mask for each."""
    sentences = tree.flatten(inputs)
    masks = [None] * len(sentences) if mask is None else tree.flatten(mask)
    return sentences, [
        ops.ones_like(sentence[:, :, 0], dtype="bool") if m is None else ops.cast(m, "bool")
        for sentence, m in zip(sentences, masks, strict=True)
    ]


def first_shape(shapes: Shape) -> Shape:
    """The shape of one sentence, or of the first of several."""
    return shapes[0] if isinstance(shapes[0], list | tuple) else shapes


def with_width(shapes: Shape, width: int) -> Shape:
    """The shapes of the same sentences with `width` features a token."""
    return tree.map_shape_structure(lambda shape: (*shape[:2], width), shapes)


def offsets(mask: Tensor) -> Tensor:
    """`[batch, i, j]`: token j's position minus token i's, not counting padding."""
    position = ops.cumsum(ops.cast(mask, "int32"), axis=1)
    return position[:, None, :] - position[:, :, None]


def zero_padding(x: Tensor, mask: Tensor) -> Tensor:
    return x * ops.cast(mask[..., None], x.dtype)


def masked_softmax(scores: Tensor, mask: Tensor, axis: int = -1) -> Tensor:
    visible = ops.cast(mask, scores.dtype)
    return ops.softmax(scores * visible + (1 - visible) * _MASKED, axis=axis) * visible


def masked_max(x: Tensor, mask: Tensor) -> Tensor:
    """`[batch, length, width]` to `[batch, width]`."""
    highest = ops.max(x + (1 - ops.cast(mask[..., None], x.dtype)) * _MASKED, axis=1)
    return zero_padding(highest, ops.any(mask, axis=1))


def weighted_sum(x: Tensor, weights: Tensor) -> Tensor:
    """`[batch, length, width]` and `[batch, length]` to `[batch, width]`."""
    return ops.squeeze(ops.matmul(ops.cast(weights[:, None], x.dtype), x), axis=1)


def masked_mean(x: Tensor, mask: Tensor) -> Tensor:
    visible = ops.cast(mask, x.dtype)
    return weighted_sum(x, visible / ops.maximum(ops.sum(visible, axis=1, keepdims=True), 1))


def masked_last(x: Tensor, mask: Tensor) -> Tensor:
    """The last real token: `[batch, length, width]` to `[batch, width]`."""
    position = ops.cumsum(ops.cast(mask, "int32"), axis=1)
    return weighted_sum(x, ops.logical_and(mask, ops.equal(position, position[:, -1:])))


def split_like(joined: Tensor, sentences: Sequence[Tensor]) -> list[Tensor]:
    """Split `joined` along its length into parts as long as the `sentences`."""
    if switch.fast():
        return tokenwise.split_sentences(joined, sentences)
    ends: list[Any] = [0]
    for sentence in sentences:
        ends.append(ends[-1] + ops.shape(sentence)[1])
    return [joined[:, start:end] for start, end in itertools.pairwise(ends)]


def map_tokens(
    function: Callable[..., Tensor], *arguments: Sequence[Tensor], masks: Sequence[Tensor]
) -> list[Tensor]:
    """Apply a function of the last axis to each sentence's tokens. Padding comes back zero."""
    if switch.fast():
        return tokenwise.on_real_tokens(function, arguments, masks)
    return [
        zero_padding(function(*parts), mask) for *parts, mask in zip(*arguments, masks, strict=True)
    ]
