"""A tree-LSTM run as a shift-reduce parser."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, masked_last, zero_padding
from keras_nli.layers.recurrent_steps import lstm_step, scan_tokens, zeros_for


@serializable
class StackEncoder(Layer):
    """SPINN with parsed input (Bowman et al. 2016). At each transition:

        e = LSTM([h of the buffer's top; h of the stack's top two])

    A shift pushes the next word. A reduce pops two nodes, and pushes
    c = f_L ⊙ c_L + f_R ⊙ c_R + i ⊙ u and h = o ⊙ tanh(c), with gates from [h_L; h_R; e].

    Args:
        tracker_units: The width of the tracking LSTM's state e.

    Call arguments:
        inputs: `[leaves, transitions]`. The leaves are each word's `[h; c]`,
            `[batch, length, 2 * width]`. The transitions are `[batch, 2 * length - 1]` integers: 1
            to shift, 2 to reduce and 0 for padding. Both are padded at the end, and masks are
            ignored.

    Returns:
        The root's h, `[batch, width]`.

    Example:
        >>> leaves, transitions = np.random.rand(1, 3, 8), np.array([[1, 1, 2, 1, 2]])  # ((a b) c)
        >>> tuple(keras_nli.layers.StackEncoder(tracker_units=2)([leaves, transitions]).shape)
        (1, 4)
    """

    def __init__(self, tracker_units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tracker_units = tracker_units

    def build(self, input_shape: Shape) -> None:
        self.units = n = input_shape[0][-1] // 2
        self.track = self.dense("track", 3 * n + self.tracker_units, 4 * self.tracker_units)
        self.compose = self.dense("compose", 2 * n + self.tracker_units, 5 * n)

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        leaves, transitions = inputs
        n = self.units
        shifts, reduces = (ops.cast(transitions == kind, "int32") for kind in (1, 2))
        # Before each transition: how many words have been shifted, and the stack's size.
        shifted, sizes = (ops.cumsum(x, 1) - x for x in (shifts, shifts - reduces))
        positions = ops.cumsum(ops.ones_like(leaves[..., 0], "int32"), 1) - 1

        def one_hot(index: Tensor) -> Tensor:
            return ops.cast(index[..., None] == positions[:, None], leaves.dtype)

        words_remain = shifted < ops.sum(shifts, 1, keepdims=True)
        buffer_tops = zero_padding(ops.matmul(one_hot(shifted), leaves), words_remain)

        def step(
            word: Tensor,
            shift: Tensor,
            size: Tensor,
            _: Tensor,
            e: Tensor,
            e_cell: Tensor,
            stack: Tensor,
        ) -> list[Tensor]:
            top = ops.matmul(one_hot(size[:, None] + ops.array([-2, -1], "int32")), stack)
            (h_left, c_left), (h_right, c_right) = (
                ops.split(x, 2, -1) for x in ops.unstack(top, 2, 1)
            )
            tracked = ops.concatenate([word[:, :n], h_right, h_left, e], -1)
            e, e_cell = lstm_step(self.track(tracked), e_cell)
            i, f_left, f_right, o, u = ops.split(
                self.compose(ops.concatenate([h_left, h_right, e], -1)), 5, -1
            )
            c = (
                ops.sigmoid(f_left) * c_left
                + ops.sigmoid(f_right) * c_right
                + ops.sigmoid(i) * ops.tanh(u)
            )
            pushed = ops.where(
                shift[:, None], word, ops.concatenate([ops.sigmoid(o) * ops.tanh(c), c], -1)
            )
            # A shift writes above the stack's top, and a reduce overwrites the left child.
            slot = positions == ops.where(shift, size, size - 2)[:, None]
            return [pushed[:, :n], e, e_cell, ops.where(slot[..., None], pushed[:, None], stack)]

        tracker, real = zeros_for(leaves, self.tracker_units), transitions > 0
        start = [zeros_for(leaves, n), tracker, tracker, ops.zeros_like(leaves)]
        (tops,) = scan_tokens(step, start, [buffer_tops, shifts > 0, sizes], real)
        return masked_last(tops, real)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0][0], input_shape[0][-1] // 2)
