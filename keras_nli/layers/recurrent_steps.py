"""Parts for recurrent layers with a step of their own: the loop, LSTM gates and attention."""

from collections.abc import Callable, Sequence

from keras import ops

from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.scan import scan
from keras_nli.layers.masking import Tensor, masked_softmax


def scan_tokens(
    step: Callable[..., Sequence[Tensor]],
    state: Sequence[Tensor],
    sequences: Sequence[Tensor],
    mask: Tensor,
    keep: int = 1,
    backward: bool = False,
) -> list[Tensor]:
    """Run `state = step(*tokens, *state)` along `[batch, length, …]` sequences, skipping padding.

    Returns the first `keep` parts of the state, which must be `[batch, width]`, after every
    token, with zeros for padding.
    """

    def advance(old: list[Tensor], inputs: list[Tensor]) -> list[Tensor]:
        real, *tokens = inputs
        return [_where(real, a, b) for a, b in zip(step(*tokens, *old), old, strict=True)]

    by_time = [ops.swapaxes(x, 0, 1) for x in (mask, *sequences)]
    loop = scan if switch.fast() else _plain_scan
    states = loop(advance, list(state), by_time, keep, backward)
    return [_where(mask, ops.swapaxes(x, 0, 1), 0) for x in states]


def _plain_scan(
    advance: Callable[..., list[Tensor]],
    state: list[Tensor],
    by_time: list[Tensor],
    keep: int,
    backward: bool,
) -> list[Tensor]:
    """The loop in stock operations.

    It avoids `ops.scan`, which fails on TensorFlow for several sequences of unknown length.
    """
    length = ops.shape(by_time[0])[0]
    times = ops.cumsum(ops.ones_like(by_time[0], "int32"), axis=0) - 1

    def step(i: Tensor, carried: list[list[Tensor]]) -> list[list[Tensor]]:
        t = length - 1 - i if backward else i
        state, outputs = carried
        state = advance(state, [x[t] for x in by_time])
        kept = zip(state[:keep], outputs, strict=True)
        return [state, [_where(times == t, part[None], output) for part, output in kept]]

    outputs = [ops.zeros_like(times, x.dtype)[..., None] * x for x in state[:keep]]
    return ops.fori_loop(0, length, step, [state, outputs])[1]


def _where(real: Tensor, new: Tensor, old: Tensor) -> Tensor:
    """`ops.where`, for a condition over the leading axes."""
    for _ in range(len(new.shape) - len(real.shape)):
        real = real[..., None]
    return ops.where(real, new, old)


def zeros_for(sentence: Tensor, width: int) -> Tensor:
    """An initial state of zeros, `[batch, width]`."""
    return ops.zeros((ops.shape(sentence)[0], width), sentence.dtype)


def lstm_gates(gates: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """The output gate and the new cell, from an LSTM's `[i; f; u; o]` before activation."""
    i, f, u, o = ops.split(gates, 4, axis=-1)
    return ops.sigmoid(o), ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(u)


def lstm_step(gates: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """The new `h` and `c`."""
    o, c = lstm_gates(gates, c)
    return o * ops.tanh(c), c


def additive_attention(
    score: Callable[..., Tensor], keys: Tensor, query: Tensor, mask: Tensor
) -> Tensor:
    """softmax_j(wᵀ tanh(key_j + query)), as `[batch, length]`."""
    return masked_softmax(ops.squeeze(score(ops.tanh(keys + query[:, None])), -1), mask)
