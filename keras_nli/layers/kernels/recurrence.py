"""Recurrent layers over real tokens only.

The input projection is one product before the time loop, and the recurrent kernel's gradient one
product after it. Each direction has a loop of its own, so that two cores run them side by side.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from keras_nli.layers.kernels import switch
from keras_nli.layers.kernels.cells import Cell, GruCell, LstmCell, Tensors
from keras_nli.layers.kernels.packing import RealTokens, TimeSteps, distinct, permute
from keras_nli.layers.kernels.threading import on_one_thread


def encode(
    rnns: Sequence[keras.layers.RNN], sentences: Tensors, masks: Tensors, training: bool
) -> Tensors:
    """What the stock `rnns` return for each sentence, directions joined, padding zero."""
    if not switch.forward_only():
        return _encode(rnns, sentences, masks, training)
    # SNLI gives each premise three hypotheses: read a repeated sentence once.
    kept, groups = [], []
    for sentence, mask in zip(sentences, masks, strict=True):
        shown = tf.bitcast(tf.fingerprint(mask), tf.int64)
        first, group = distinct(
            tf.stack([tf.bitcast(tf.fingerprint(sentence), tf.int64), shown], 1)
        )
        kept.append((tf.gather(sentence, first), tf.gather(mask, first)))
        groups.append(group)
    states = _encode(rnns, [s for s, _ in kept], [m for _, m in kept], training)
    return [tf.gather(state, group) for state, group in zip(states, groups, strict=True)]


def _encode(
    rnns: Sequence[keras.layers.RNN], sentences: Tensors, masks: Tensors, training: bool
) -> Tensors:
    real = RealTokens(masks)
    steps = TimeSteps(real.lengths)
    tokens = real.pack(sentences)
    if switch.forward_only():
        first, group = distinct(tokens)
        tokens = tf.gather(tokens, first)
    states = []
    for rnn in rnns:
        cell: Cell = GruCell if isinstance(rnn, keras.layers.GRU) else LstmCell
        # Read here, since a variable may be on a device that `on_one_thread` cannot reach.
        kernel, recurrent, bias = (
            tf.cast(tf.convert_to_tensor(weight.value), tokens.dtype)
            for weight in (rnn.cell.kernel, rnn.cell.recurrent_kernel, rnn.cell.bias)
        )
        bias, *recurrent_bias = tf.unstack(bias) if cell is GruCell else [bias]
        order = steps.backward if rnn.go_backwards else steps.forward
        if switch.forward_only():
            from_x = tf.gather(tf.nn.bias_add(tokens @ kernel, bias), tf.gather(group, order))
        else:
            from_x = tf.nn.bias_add(permute(tokens, order) @ kernel, bias)
        if training:
            hidden = _scan_with_gradient(cell, steps, from_x, recurrent, *recurrent_bias)
        else:
            weights = [recurrent, *recurrent_bias]
            (hidden,) = on_one_thread(_scan, cell, steps, from_x, weights, False)
        states.append(permute(hidden, tf.math.invert_permutation(order)))
    return real.unpack(tf.concat(states, 1))


def _new_lists(steps: TimeSteps, like: tf.Tensor, count: int) -> Tensors:
    """Lists with room for one matrix a step."""
    size, dtype = tf.size(steps.sizes), like.dtype
    return [
        tf.raw_ops.TensorListReserve(element_shape=[-1, -1], num_elements=size, element_dtype=dtype)
        for _ in range(count)
    ]


def _write(lists: Tensors, t: tf.Tensor, values: Tensors) -> Tensors:
    return [
        tf.raw_ops.TensorListSetItem(input_handle=each, index=t, item=value)
        for each, value in zip(lists, values, strict=False)
    ]


def _join(blocks: tf.Tensor, like: tf.Tensor, width: int) -> tf.Tensor:
    joined, _ = tf.raw_ops.TensorListConcatV2(
        input_handle=blocks,
        element_shape=[-1, width],
        leading_dims=tf.zeros([0], tf.int64),
        element_dtype=like.dtype,
    )
    return tf.ensure_shape(joined, [None, width])


def _loop(
    step: Callable[..., Any], steps: TimeSteps, state: Tensors, lists: Tensors, units: int
) -> Tensors:
    """Call `step(i, state, lists)` once for each time step, and return the lists."""
    count = tf.size(steps.sizes)
    _, _, lists = tf.while_loop(
        lambda i, *_: i < count,
        lambda i, state, lists: (i + 1, *step(i, state, lists)),
        (0, state, lists),
        (
            tf.TensorShape([]),
            [tf.TensorShape([None, units])] * len(state),
            [x.shape for x in lists],
        ),
    )
    return lists


def _scan(cell: Cell, steps: TimeSteps, from_x: tf.Tensor, weights: Tensors, keep: bool) -> Tensors:
    """Every step's output and, if `keep`, lists of its incoming state and what the cell saved."""
    recurrent, *bias = weights
    units = recurrent.shape[0]

    def step(t: tf.Tensor, state: Tensors, lists: Tensors) -> tuple[Tensors, Tensors]:
        size = steps.sizes[t]
        state = [tf.slice(part, [0, 0], [size, units]) for part in state]
        from_h = tf.nn.bias_add(state[0] @ recurrent, *bias) if bias else state[0] @ recurrent
        new, saved = cell.forward(steps.block(from_x, t), from_h, state)
        return new, _write(lists, t, [new[0], state[0], *saved])

    state = [tf.zeros([steps.sizes[0], units], from_x.dtype)] * cell.states
    lists = _new_lists(steps, from_x, 2 + cell.saved if keep else 1)
    hidden, *kept = _loop(step, steps, state, lists, units)
    return [_join(hidden, from_x, units), *kept]


def _scan_with_gradient(cell: Cell, steps: TimeSteps, *arguments: tf.Tensor) -> tf.Tensor:
    @tf.custom_gradient
    def scan(*arguments: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Tensors]]:
        # Stopped, or the tape would make the loop record every value for a gradient of its own.
        from_x, *weights = map(tf.stop_gradient, arguments)
        hidden, incoming, *saved = on_one_thread(_scan, cell, steps, from_x, weights, True)

        def gradient(d_hidden: tf.Tensor) -> Tensors:
            transposed = tf.transpose(weights[0])
            shares = on_one_thread(_scan_back, cell, steps, d_hidden, transposed, saved)
            states = _join(incoming, hidden, transposed.shape[1])
            d_recurrent = tf.matmul(states, shares[-1], transpose_a=True)
            return [shares[0], d_recurrent, *(tf.reduce_sum(shares[-1], 0) for _ in weights[1:])]

        return hidden, gradient

    return scan(*arguments)


def _scan_back(
    cell: Cell, steps: TimeSteps, d_hidden: tf.Tensor, transposed: tf.Tensor, saved: Tensors
) -> Tensors:
    """The gradient of the input's share of the gates and, where it differs, of the state's."""
    width, units = transposed.shape
    d_hidden, last = tf.ensure_shape(d_hidden, [None, units]), tf.size(steps.sizes) - 1

    def step(i: tf.Tensor, d_state: Tensors, lists: Tensors) -> tuple[Tensors, Tensors]:
        t = last - i
        values = [
            tf.raw_ops.TensorListGetItem(
                input_handle=each, index=t, element_shape=[-1, units], element_dtype=d_hidden.dtype
            )
            for each in saved
        ]
        ended = tf.zeros([steps.sizes[t] - tf.shape(d_state[0])[0], units], d_hidden.dtype)
        dh, *others = (tf.concat([part, ended], 0) for part in d_state)
        shares, direct = cell.backward(values, [dh + steps.block(d_hidden, t), *others])
        dh = shares[-1] @ transposed
        return [dh if direct[0] is None else dh + direct[0], *direct[1:]], _write(lists, t, shares)

    d_state = [tf.zeros([0, units], d_hidden.dtype)] * cell.states
    lists = _new_lists(steps, d_hidden, 1 + cell.shares_differ)
    return [_join(each, d_hidden, width) for each in _loop(step, steps, d_state, lists, units)]
