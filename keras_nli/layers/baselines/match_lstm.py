"""An LSTM over the match of each hypothesis word with the premise."""

from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.baselines.premise_reader import PremiseReader
from keras_nli.layers.masking import Shape, Tensor, weighted_sum
from keras_nli.layers.recurrent_steps import additive_attention, lstm_step, scan_tokens, zeros_for


@serializable
class MatchLSTM(PremiseReader):
    """The mLSTM of Wang and Jiang 2016, over premise states s and hypothesis states t.

        a_k = Σ_j softmax_j(wᵀ tanh(W_s s_j + W_t t_k + W_m m_{k−1})) s_j
        m_k = LSTM([a_k; t_k])

    A state of zeros is added to the premise, for words that match nothing. Its weight is not
    returned, so a word's weights sum to less than 1.

    Args:
        units: The width of m, and of the attention's scoring layer.

    Call arguments:
        inputs: `[premise, hypothesis]`: the states s and t, `[batch, length, width]` each.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.

    Returns:
        Each m_k, `[batch, hypothesis length, units]`, with the hypothesis's mask; and the attention
        weights, `[batch, hypothesis length, premise length]`. Both are zero for padding.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> matches, weights = keras_nli.layers.MatchLSTM(4)([premise, hypothesis])
        >>> tuple(matches.shape), tuple(weights.shape)
        ((2, 5, 4), (2, 5, 7))
    """

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        s, t, n = input_shape[0][-1], input_shape[1][-1], self.units
        self.word_query = self.dense("word_query", t, n)
        self.state_query = self.dense("state_query", n, n, use_bias=False)
        self.word_gates = self.dense("word_gates", t, 4 * n)
        self.other_gates = self.dense("other_gates", s + n, 4 * n, use_bias=False)

    def read(
        self, premise: Tensor, hypothesis: Tensor, premise_mask: Tensor, hypothesis_mask: Tensor
    ) -> list[Tensor]:
        premise = ops.pad(premise, [(0, 0), (1, 0), (0, 0)])
        keys = self.keys(premise)
        visible = ops.pad(premise_mask, [(0, 0), (1, 0)], constant_values=True)

        def step(query: Tensor, gates: Tensor, m: Tensor, _: Tensor, c: Tensor) -> list[Tensor]:
            alpha = additive_attention(self.score, keys, query + self.state_query(m), visible)
            gates += self.other_gates(ops.concatenate([weighted_sum(premise, alpha), m], -1))
            m, c = lstm_step(gates, c)
            return [m, alpha, c]

        zeros = zeros_for(premise, self.units)
        words = [self.word_query(hypothesis), self.word_gates(hypothesis)]
        start = [zeros, ops.zeros_like(premise[..., 0]), zeros]
        states, weights = scan_tokens(step, start, words, hypothesis_mask, keep=2)
        return [states, weights[..., 1:]]
