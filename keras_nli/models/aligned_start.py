"""Starts a model so that it can tell how alike two sentences' words are.

With small random weights attention is nearly even, whatever its query, and a model takes epochs to
discover that words can be aligned. These starts change no equation, nor what can be learned.
"""

import numpy as np
from keras.layers import Dense

from keras_nli.layers import IntraAttention

# The b at which tanh bends most.
_OFFSET = 0.66
# Chosen for an untrained LSTM's states, which are small, so that attention is not yet one-hot.
_ADDITIVE_SHARPNESS, _BILINEAR_SHARPNESS = 5.0, 40.0
# A word then starts with nine tenths of its own attention, in a sentence of 16.
_SELF_BIAS = 5.0


def start_as_copy(hidden: Dense) -> None:
    """Start a ReLU layer over max-pooled features by passing each on unmixed.

    Those features are all large and positive. Random mixtures of them are mostly always off or
    always on, and a product of two sentences' mixtures says little of the words that they share.
    """
    kernel = hidden.kernel.numpy()
    copied = min(kernel.shape)
    kernel[:, :copied] = np.eye(len(kernel), copied)
    hidden.kernel.assign(kernel)


def start_at_self(attention: IntraAttention) -> None:
    """Start each word attending to itself.

    Even attention would give all of a sentence's words the same summary, which hides which of them
    are like the other sentence's.
    """
    attention.bias.assign(_SELF_BIAS * np.eye(attention.bias.shape[0])[0])


def start_bilinear(ask: Dense) -> None:
    """Start s · ask(q) as a scaled dot product."""
    ask.kernel.assign(_BILINEAR_SHARPNESS / ask.units**0.5 * np.eye(ask.units))


def start_additive(
    score: Dense,
    keys: Dense,
    query: Dense,
    other_query: Dense,
    gain: float,
    to_state: np.ndarray | None = None,
) -> None:
    """Start score(tanh(keys(s) + query(t) + other_query(…))) at its greatest where s is like t.

    The query starts as the negative of a key, and the units come in pairs,
    tanh(b + d) + tanh(b − d). That sum is greatest where the difference d is zero.

    Args:
        gain: The factor on the keys' random weights.
        to_state: The matrix that makes t comparable with s, if it is not a state of the same kind.
    """
    units = keys.units
    half = gain * keys.kernel.numpy()[:, : (units + 1) // 2]
    kernel = np.concatenate([half, -half], 1)[:, :units]
    keys.kernel.assign(kernel)
    query.kernel.assign(-kernel if to_state is None else -to_state @ kernel)
    query.bias.assign(np.full(units, _OFFSET))
    other_query.kernel.assign(0.1 * other_query.kernel.numpy())
    score.kernel.assign(np.full((units, 1), _ADDITIVE_SHARPNESS / units**0.5))
