"""A small binary constituency parser, and its training loop.

A linear model scores each gap between words, from hashed features of the words around it.
`text.trees` turns those scores into a tree.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_nli.console import progress
from keras_nli.text.tagger import Tagger
from keras_nli.text.treebank import lower, tokenize
from keras_nli.text.trees import given_gaps, spans

_BUCKETS = 1 << 17
_PRIME = 1_000_003
_MAX_SENTENCES, _MAX_WORDS = 100_000, 50
_EPOCHS, _BATCH, _RATE = 3, 128, 0.2

# Each feature joins some of: a tag (t) or a word (w) at an offset from the word before the gap;
# the distance from the start (s) or the end (e); the number of finite verbs so far (v).
_TEMPLATES = [
    "t0",
    "t1",
    "w0",
    "w1",
    "t0 t1",
    "w0 t1",
    "t0 w1",
    "w0 w1",
    "t-1 t0",
    "t1 t2",
    "w1 t2",
    "t-1 w0",
    "t-1 t0 t1",
    "t0 t1 t2",
    "t1 t2 t3",
    "t-2 t-1 t0",
    "t-1 t0 t1 t2",
    "t0 w1 t2",
    "t0 t1 t2 t3",
    "s",
    "e",
    "s t1",
    "e t1",
    "s w1",
    "v",
    "v t1",
    "v w1",
    "v t0",
    "v t0 t1",
    "v s",
]


class Parser(tf.Module):
    """Scores the gaps of sentences with the `weights` that `learn_parser` returned."""

    def __init__(self, weights: Sequence[float], tagger: Tagger, tags: Sequence[str]) -> None:
        self._weights, self._tagger = np.array(weights, np.float32), tagger
        self._verbs = [i for i, tag in enumerate(tags, 2) if tag in ("VBZ", "VBP", "VBD", "MD")]

    def __call__(self, tokens: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """Score the gap after each token, in whole numbers so that rounding cannot tip a tie."""
        weights = tf.constant(np.round(self._weights * 1000), tf.float32)
        return tf.reduce_sum(tf.gather(weights, self.features(tokens, lengths)), 2)

    def features(self, tokens: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """The hash bucket of each feature template at each gap, `[batch, length, templates]`."""
        tags = tf.cast(self._tagger(tokens), tf.int64)
        words = tf.where(tags > 0, tf.strings.to_hash_bucket_fast(lower(tokens), _PRIME), 0)
        position = tf.ones_like(tags) * tf.range(tf.shape(tags, tf.int64)[1])
        is_verb = tf.reduce_any(tags[..., None] == tf.constant(self._verbs, tf.int64), 2)
        atoms = {
            "s": tf.minimum(position, 30),
            "e": tf.minimum(tf.cast(lengths[:, None], tf.int64) - position, 30),
            "v": tf.minimum(tf.cumsum(tf.cast(is_verb, tf.int64), 1), 2),
        }
        for name, values in {"t": tags, "w": words}.items():
            padded = tf.pad(values, [[0, 0], [3, 3]])
            atoms |= {
                f"{name}{i}": padded[:, 3 + i :][:, : tf.shape(tags)[1]] for i in range(-2, 4)
            }
        # One matrix product hashes all the templates: each atom that one uses has a multiplier.
        used = [[atom in template.split() for template in _TEMPLATES] for atom in atoms]
        multipliers = np.arange(np.size(used)).reshape(np.shape(used)) ** 3 * 7919 % _PRIME + 1
        mixed = tf.matmul(tf.stack(list(atoms.values()), 2), tf.constant(multipliers * used))
        return (mixed + np.arange(len(_TEMPLATES)) * 104_729) % 2_147_483_647 % _BUCKETS


def learn_parser(parsed: dict[str, str], tagger: Tagger, tags: Sequence[str]) -> list[float] | None:
    """Train the parser on a mapping from sentences to binary parses, and return its weights.

    The loss is a softmax cross-entropy over each constituent's gaps, whose target is the gap that
    splits it. The result is `None` if no parse can be used.
    """
    sentences = sorted(list(parsed)[:_MAX_SENTENCES], key=len)
    parser, batches = Parser([], tagger, tags), []
    for start in range(0, len(sentences), 16 * _BATCH):
        chunk = sentences[start : start + 16 * _BATCH]
        tokens, lengths = tokenize(tf.constant(chunk), _MAX_WORDS)
        gold, words = given_gaps([parsed[sentence] for sentence in chunk], _MAX_WORDS)
        usable = np.flatnonzero((words == lengths.numpy()) & (words > 1))
        features = parser.features(tokens, lengths).numpy()[:, : gold.shape[1]]
        for rows in filter(len, np.split(usable, range(_BATCH, len(usable), _BATCH))):
            batches.append((features[rows], gold[rows, : features.shape[1]], words[rows]))
    if not batches:
        return None

    weights = tf.Variable(tf.zeros(_BUCKETS))
    squared_gradients = tf.Variable(tf.fill([_BUCKETS], 1.0))
    specs = [
        tf.TensorSpec([None] * 3, tf.int64),
        tf.TensorSpec([None] * 2),
        tf.TensorSpec([None], tf.int32),
    ]

    @tf.function(input_signature=specs, autograph=False)
    def adagrad_step(features: tf.Tensor, gold: tf.Tensor, words: tf.Tensor) -> None:
        inside = spans(gold, words)
        scores = tf.reduce_sum(tf.gather(weights, features), 2)
        chosen = tf.nn.softmax(tf.where(inside, scores[:, None, :], -1e9))
        errors = tf.reduce_sum(tf.where(inside, chosen - tf.eye(tf.shape(gold)[1]), 0), 1)
        spread = tf.broadcast_to(errors[..., None], tf.shape(features))
        gradient = tf.math.unsorted_segment_sum(spread, features, _BUCKETS)
        scale = tf.math.rsqrt(squared_gradients.assign_add(gradient**2))
        weights.assign_sub(_RATE * gradient * scale)

    random = np.random.default_rng(0)
    with progress("Learning a parser", _EPOCHS * len(batches)) as advance:
        for i in np.concatenate([random.permutation(len(batches)) for _ in range(_EPOCHS)]):
            adagrad_step(*batches[i])
            advance()
    return np.round(weights.numpy().astype(float), 3).tolist()
