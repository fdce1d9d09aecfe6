"""An LSTM that looks back at the premise after every word."""

from typing import Any

from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.baselines.premise_reader import PremiseReader
from keras_nli.layers.masking import Shape, Tensor, masked_softmax, weighted_sum
from keras_nli.layers.recurrent_steps import additive_attention, lstm_gates, scan_tokens, zeros_for


@serializable
class RereadLSTM(PremiseReader):
    """One direction of the re-read LSTM (Sha et al. 2016), over premise states P.

        m_t = P a_{t−1}        h_t = o_t ⊙ (tanh c_t + tanh m_t)
        a_t = softmax(wᵀ tanh(W_p P + W_m m_t + W_c c_{t−1}))

    The gates and c_t are an LSTM's, and the attention a starts uniform.

    Args:
        units: The width of the state, which must be that of the premise's states.
        backward: Whether to read the hypothesis from its end. The outputs stay in its order.

    Call arguments:
        inputs: `[premise, hypothesis]`: the states P, `[batch, length, units]`, and the word
            vectors, `[batch, length, width]`.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.

    Returns:
        Each h_t, `[batch, hypothesis length, units]`, with the hypothesis's mask; and each a_t,
        `[batch, hypothesis length, premise length]`. Both are zero for padding.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> states, weights = keras_nli.layers.RereadLSTM(8)([premise, hypothesis])
        >>> tuple(states.shape), tuple(weights.shape)
        ((2, 5, 8), (2, 5, 7))
    """

    def __init__(self, units: int, backward: bool = False, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.backward = backward

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        n = self.units
        self.word_gates = self.dense("word_gates", input_shape[1][-1], 4 * n)
        self.state_gates = self.dense("state_gates", n, 4 * n, use_bias=False)
        self.query = self.dense("query", 2 * n, n, use_bias=False)

    def read(
        self, premise: Tensor, hypothesis: Tensor, premise_mask: Tensor, hypothesis_mask: Tensor
    ) -> list[Tensor]:
        keys = self.keys(premise)

        def step(gates: Tensor, h: Tensor, a: Tensor, old_c: Tensor) -> list[Tensor]:
            m = weighted_sum(premise, a)
            o, c = lstm_gates(gates + self.state_gates(h), old_c)
            query = self.query(ops.concatenate([m, old_c], -1))
            a = additive_attention(self.score, keys, query, premise_mask)
            return [o * (ops.tanh(c) + ops.tanh(m)), a, c]

        zeros = zeros_for(premise, self.units)
        start = [zeros, masked_softmax(ops.zeros_like(premise[..., 0]), premise_mask), zeros]
        gates = self.word_gates(hypothesis)
        return scan_tokens(step, start, [gates], hypothesis_mask, keep=2, backward=self.backward)
