"""An LSTM that attends to all its earlier states."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_nli.layers.base import Layer, serializable
from keras_nli.layers.masking import Shape, Tensor, sentences_and_masks, weighted_sum
from keras_nli.layers.recurrent_steps import additive_attention, lstm_gates, scan_tokens, zeros_for


@serializable
class MemoryLSTM(Layer):
    """The LSTM-network of Cheng et al. 2016, which attends to a tape of all its earlier states.

        s = softmax_i(vᵀ tanh(W_h h_i + W_x x_t + W_a h̃_{t−1}))
        [h̃_t; c̃_t] = Σ_i s_i [h_i; c_i]

    h̃_t and c̃_t replace the previous state in an LSTM's step. The tape starts with an entry of
    zeros. With deep fusion, attention of the same form over another sentence's tape gives
    `[γ̃_t; κ̃_t]`, and c_t gains `σ(W_r [x_t; γ̃_t]) ⊙ κ̃_t`.

    Args:
        units: The width of h, and of c.

    Call arguments:
        inputs: `[words]`, or `[words, other_tape]` for deep fusion. The words are
            `[batch, length, width]`, and the other tape is `[batch, other length, 2 * units]`.
        mask: The mask of each input, `[batch, length]` or `None`. Keras supplies them.

    Returns:
        The tape, `[batch, length, 2 * units]`, which is each word's `[h; c]`, with the words' mask
        and zeros for padding.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> premise_tape = keras_nli.layers.MemoryLSTM(4)([premise])
        >>> hypothesis_tape = keras_nli.layers.MemoryLSTM(4)([hypothesis, premise_tape])
        >>> tuple(hypothesis_tape.shape)
        (2, 5, 8)
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape: Shape) -> None:
        width, n = input_shape[0][-1], self.units
        self.word_gates = self.dense("word_gates", width, 4 * n)
        self.state_gates = self.dense("state_gates", n, 4 * n, use_bias=False)
        attends_to_other = len(input_shape) == 2
        self.attentions = [
            {
                "keys": self.dense(f"{tape}_keys", n, n, use_bias=False),
                "word": self.dense(f"{tape}_word", width, n),
                "summary": self.dense(f"{tape}_summary", n, n, use_bias=False),
                "score": self.dense(f"{tape}_score", n, 1, use_bias=False),
            }
            for tape in (["own", "other"] if attends_to_other else ["own"])
        ]
        if attends_to_other:
            self.fusion = self.dense("fusion", width + n, n, "sigmoid")

    def call(self, inputs: Sequence[Tensor], mask: Any = None) -> Tensor:
        sentences, masks = sentences_and_masks(inputs, mask)
        words, *others = sentences
        mask, *other_masks = masks
        n, own = self.units, self.attentions[0]
        other_tapes = [
            (tape, self.attentions[1]["keys"](tape[..., :n]), visible)
            for tape, visible in zip(others, other_masks, strict=True)
        ]
        # Entry 0 of the tape stays zero, and the n-th real word is written to entry n.
        entry = ops.cumsum(ops.cast(mask, "int32"), axis=1)
        entries = ops.cumsum(ops.pad(ops.ones_like(entry), [(0, 0), (1, 0)]), axis=1)

        def step(
            x: Tensor,
            gates: Tensor,
            at: Tensor,
            _: Tensor,
            tape: Tensor,
            keys: Tensor,
            *summaries: Tensor,
        ) -> list[Tensor]:
            tapes = [(tape, keys, entries < at[:, None]), *other_tapes]
            attended = [
                self._attend(attention, x, summary, *each)
                for attention, summary, each in zip(self.attentions, summaries, tapes, strict=True)
            ]
            h, c = attended[0]
            o, c = lstm_gates(gates + self.state_gates(h), c)
            for gamma, kappa in attended[1:]:
                c += self.fusion(ops.concatenate([x, gamma], -1)) * kappa
            h = o * ops.tanh(c)
            state = ops.concatenate([h, c], -1)

            # Write the state and its attention key to this word's entry.
            here = ops.cast(entries == at[:, None], h.dtype)[..., None]
            tape = tape + ops.matmul(here, state[:, None])
            keys = keys + ops.matmul(here, own["keys"](h)[:, None])
            return [state, tape, keys, *(summary for summary, _ in attended)]

        empty_tape = ops.zeros((*ops.shape(entries), 2 * n), words.dtype)
        empty_keys = ops.zeros((*ops.shape(entries), n), words.dtype)
        first_summaries = [zeros_for(words, n) for _ in self.attentions]
        start = [zeros_for(words, 2 * n), empty_tape, empty_keys, *first_summaries]
        return scan_tokens(step, start, [words, self.word_gates(words), entry], mask)[0]

    def _attend(
        self,
        attention: Any,
        x: Tensor,
        summary: Tensor,
        tape: Tensor,
        keys: Tensor,
        visible: Tensor,
    ) -> list[Tensor]:
        """The attention-weighted h and c of a tape, given the previous step's weighted h."""
        query = attention["word"](x) + attention["summary"](summary)
        weights = additive_attention(attention["score"], keys, query, visible)
        return ops.split(weighted_sum(tape, weights), 2, axis=-1)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[0][:2], 2 * self.units)
