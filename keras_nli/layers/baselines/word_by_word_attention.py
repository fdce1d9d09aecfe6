"""Attention to the premise, carried from one hypothesis word to the next."""

from keras import ops

from keras_nli.layers.base import serializable
from keras_nli.layers.baselines.premise_reader import PremiseReader
from keras_nli.layers.masking import Shape, Tensor, weighted_sum
from keras_nli.layers.recurrent_steps import additive_attention, scan_tokens, zeros_for


@serializable
class WordByWordAttention(PremiseReader):
    """For each hypothesis state h_t, a summary of the premise Y (Rocktäschel et al. 2015).

        α_t = softmax(wᵀ tanh(W_y Y + W_h h_t + W_r r_{t−1}))        r_t = Y α_t + tanh(W_t r_{t−1})

    Args:
        units: The width of r, which must be that of the premise's states.

    Call arguments:
        inputs: `[premise, hypothesis]`: the states Y, `[batch, length, units]`, and h,
            `[batch, length, width]`.
        mask: The mask of each sentence, `[batch, length]`. Keras supplies them.

    Returns:
        Each r_t, `[batch, hypothesis length, units]`, with the hypothesis's mask; and each α_t,
        `[batch, hypothesis length, premise length]`. Both are zero for padding.

    Example:
        >>> premise, hypothesis = np.random.rand(2, 7, 8), np.random.rand(2, 5, 8)
        >>> summaries, weights = keras_nli.layers.WordByWordAttention(8)([premise, hypothesis])
        >>> tuple(summaries.shape), tuple(weights.shape)
        ((2, 5, 8), (2, 5, 7))
    """

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        n = self.units
        self.from_word = self.dense("from_word", input_shape[1][-1], n, use_bias=False)
        self.from_summary = self.dense("from_summary", n, n, use_bias=False)
        self.carry = self.dense("carry", n, n, use_bias=False)

    def read(
        self, premise: Tensor, hypothesis: Tensor, premise_mask: Tensor, hypothesis_mask: Tensor
    ) -> list[Tensor]:
        keys = self.keys(premise)

        def step(from_word: Tensor, r: Tensor, _: Tensor) -> list[Tensor]:
            alpha = additive_attention(
                self.score, keys, from_word + self.from_summary(r), premise_mask
            )
            return [weighted_sum(premise, alpha) + ops.tanh(self.carry(r)), alpha]

        start = [zeros_for(premise, self.units), ops.zeros_like(premise[..., 0])]
        return scan_tokens(step, start, [self.from_word(hypothesis)], hypothesis_mask, keep=2)
