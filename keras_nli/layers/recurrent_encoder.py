"""LSTMs and GRUs that read several sentences at once."""

from contextlib import nullcontext
from typing import Any

import keras
from keras import ops, tree

from keras_nli.layers.base import Layer, check_choice, serializable
from keras_nli.layers.block_orthogonal import BlockOrthogonal
from keras_nli.layers.kernels import recurrence, switch
from keras_nli.layers.kernels.cudnn import without_cudnn
from keras_nli.layers.masking import (
    Shape,
    Tensor,
    first_shape,
    sentences_and_masks,
    with_width,
    zero_padding,
)


@serializable
class RecurrentEncoder(Layer):
    """Keras's `LSTM` or `GRU`, returning every state, over one sentence or a list of them.

    The weights are those of the stock layers, which do the work on a GPU (through cuDNN, so pad on
    the right there) and under XLA. On a CPU, a kernel skips the padding. Padding comes back zero.

    Args:
        units: The state's width, in each direction.
        cell: `"lstm"` or `"gru"`.
        bidirectional: Whether to read backwards too, and join the two states.
        orthogonal_gates: Whether to initialise as ESIM does, with an orthogonal block for each gate
            and zero biases.

    Call arguments:
        inputs: One sentence, `[batch, length, width]`, or a list of sentences of the same width.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.
        training: Whether the call is part of training.

    Returns:
        Each sentence's states, `[batch, length, units]` or twice as wide if bidirectional, with its
        mask. They are in a list if `inputs` is a list.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> a, b = keras_nli.layers.RecurrentEncoder(3, bidirectional=True)([premise, hypothesis])
        >>> tuple(a.shape), tuple(b.shape)
        ((2, 7, 6), (2, 5, 6))
    """

    def __init__(
        self,
        units: int,
        cell: str = "lstm",
        bidirectional: bool = False,
        orthogonal_gates: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("cell", cell, ["lstm", "gru"])
        self.units, self.cell = units, cell
        self.bidirectional, self.orthogonal_gates = bidirectional, orthogonal_gates

    def build(self, input_shape: Shape) -> None:
        kind, gates = (keras.layers.LSTM, 4) if self.cell == "lstm" else (keras.layers.GRU, 3)
        options: dict[str, Any] = {"return_sequences": True}
        if self.orthogonal_gates:
            options["kernel_initializer"] = BlockOrthogonal(gates)
            options["recurrent_initializer"] = BlockOrthogonal(gates)
            if self.cell == "lstm":
                options["unit_forget_bias"] = False
        shape = (None, None, first_shape(input_shape)[-1])
        self.directions = [
            self.child(
                kind, shape, self.units, go_backwards=name == "backward", name=name, **options
            )
            for name in (["forward", "backward"] if self.bidirectional else ["forward"])
        ]

    def call(self, inputs: Any, mask: Any = None, training: bool = False) -> Any:
        sentences, masks = sentences_and_masks(inputs, mask)
        if switch.fast():
            states = recurrence.encode(self.directions, sentences, masks, bool(training))
        else:
            with without_cudnn(self) if switch.under_xla() else nullcontext():
                states = [
                    self._stock(x, m, training) for x, m in zip(sentences, masks, strict=True)
                ]
        return tree.pack_sequence_as(inputs, states)

    def _stock(self, sentence: Tensor, mask: Tensor, training: bool) -> Tensor:
        # cuDNN rejects a fully masked row, so such a row reads one token and is zeroed after.
        empty = ops.logical_not(ops.any(mask, axis=1, keepdims=True))
        is_first = ops.equal(ops.cumsum(ops.ones_like(mask, dtype="int32"), axis=1), 1)
        readable = ops.logical_or(mask, ops.logical_and(empty, is_first))
        states = []
        for rnn in self.directions:
            state = rnn(sentence, mask=readable, training=training)
            states.append(ops.flip(state, axis=1) if rnn.go_backwards else state)
        return zero_padding(ops.concatenate(states, axis=-1), mask)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return with_width(input_shape, self.units * (1 + self.bidirectional))
