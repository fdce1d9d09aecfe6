"""Binary trees, as a score for each gap between words: a span splits at its highest gap.

A tree of n words is a row of 2n − 1 nodes in reading order: word, gap, word, … Each node is
`(word id, left child, right child, height)`. Children count from 1, with 0 for none; leaves have
height 1, and padding is all zeros.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_nli.text.vocabulary import NODE

_LOWEST = -1e30


def gaps_of(parse: str | None) -> list[float] | None:
    """The gap scores of a binary parse such as `( ( A dog ) runs )`, or `None` if it is not one."""
    depth, lowest, gaps = 0, 0, []
    for symbol in (parse or "").split():
        if symbol in ("(", ")"):
            depth += 1 if symbol == "(" else -1
            lowest = min(lowest, depth)
        else:
            gaps.append(-float(lowest))  # The least depth reached since the previous word.
            lowest = depth
    return gaps[1:] if gaps and depth == 0 else None


def given_gaps(parses: Sequence[str | None], limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Padded gap scores, and each parse's number of words: 0 where there is no usable parse."""
    rows = [
        gaps if gaps is not None and len(gaps) < limit else None for gaps in map(gaps_of, parses)
    ]
    scores = np.zeros((len(rows), max((len(row or ()) for row in rows), default=0)), np.float32)
    for padded, row in zip(scores, rows, strict=True):
        padded[: len(row or ())] = row or ()
    return scores, np.array([0 if row is None else len(row) + 1 for row in rows], np.int32)


def balanced_gaps(words: tf.Tensor) -> tf.Tensor:
    """Scores that merge neighbours pairwise, then the pairs pairwise, and so on."""
    number = tf.ones_like(words) * tf.range(1, tf.shape(words)[1] + 1)
    return tf.cast(tf.bitwise.bitwise_and(number, -number), tf.float32)


def spans(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """`[batch, i, j]`: whether gap j lies in the constituent that gap i splits.

    `scores` has a column after each word; those from a sentence's last word on are ignored.
    """
    j = tf.range(tf.shape(scores)[1])
    i, real = j[:, None], j < lengths[:, None] - 1
    score_i, score_j = scores[:, :, None], scores[:, None, :]
    # A constituent ends at the nearest gap that is split earlier. Of equal gaps, the leftmost is.
    boundary = (score_j > score_i) | ((score_j == score_i) & (j < i)) | ~real[:, None, :]
    left = tf.reduce_max(tf.where(boundary & (j < i), j, -1), 2, keepdims=True)
    right = tf.reduce_min(tf.where(boundary & (j > i), j, tf.size(j)), 2, keepdims=True)
    return (left < j) & (j < right) & real[:, :, None]


def build_trees(words: tf.Tensor, scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """`[batch, 2 * length, 4]` nodes, from word ids and gap scores that are `[batch, length]`."""
    inside, j = spans(scores, lengths), tf.range(tf.shape(scores)[1])

    def child(side: tf.Tensor, leaf: tf.Tensor) -> tf.Tensor:
        candidates = inside & side
        gap = tf.argmax(tf.where(candidates, scores[:, None, :], _LOWEST), 2, tf.int32)
        return 1 + tf.where(tf.reduce_any(candidates, 2), 2 * gap + 1, 2 * leaf)

    depth = tf.reduce_sum(tf.cast(inside, tf.int32), 1)
    height = tf.reduce_max(tf.where(inside, depth[:, None, :], 0), 2) - depth + 2
    none = tf.zeros_like(words)
    leaves = tf.stack([words, none, none, none + 1], 2)
    branches = tf.stack(
        [none + NODE, child(j < j[:, None], j), child(j > j[:, None], j + 1), height], 2
    )
    nodes = tf.reshape(tf.stack([leaves, branches], 2), [tf.shape(words)[0], 2 * tf.size(j), 4])
    return tf.where((tf.range(2 * tf.size(j)) < 2 * lengths[:, None] - 1)[..., None], nodes, 0)


def transitions(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """`[batch, 2 * length]`: the tree as 1 to shift a word and 2 to reduce two nodes."""
    j, steps = tf.range(tf.shape(scores)[1]), tf.range(2 * tf.shape(scores)[1])
    inside = spans(scores, lengths)
    last_word = tf.reduce_max(tf.where(inside, j + 1, 0), 2)
    ended = tf.reduce_any(inside, 2)[:, None, :] & (last_word[:, None, :] < j[:, None])
    shifted_at = j + tf.math.count_nonzero(ended, 2, dtype=tf.int32)
    shift = tf.reduce_any(shifted_at[:, None, :] == steps[:, None], 2)
    return tf.where(steps < 2 * lengths[:, None] - 1, tf.where(shift, 1, 2), 0)


def governors(scores: tf.Tensor, lengths: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
    """The position, from 1, of each word's dependency head, `[batch, length]`. The root has 0.

    A constituent's head is its first verb, or else the last of its first run of nouns, or else its
    first adjective, adverb or word. A word depends on the head of the smallest constituent that
    contains it and that it does not head. `classes` come from `Tagger.classes`.
    """
    j = tf.range(tf.shape(scores)[1])
    inside = spans(scores, lengths)
    holds = inside | tf.pad(inside[..., :-1], [[0, 0], [0, 0], [1, 0]])  # [batch, gap, word]
    modifies = (classes == 1) & (tf.pad(classes[:, 1:], [[0, 0], [0, 1]]) == 1)
    rank = tf.gather([0, 4, 5, 2, 1], classes) - tf.cast(modifies, tf.int32)
    heads = tf.argmax(tf.where(holds, (rank * tf.size(j) - j)[:, None], -tf.size(j)), 2, tf.int32)
    above = holds & (heads[..., None] != j)
    sizes = tf.math.count_nonzero(holds, 2, keepdims=True, dtype=tf.int32)
    least = tf.argmin(tf.where(above, sizes, tf.size(j) + 1), 1, tf.int32)
    return tf.where(tf.reduce_any(above, 1), tf.gather(heads, least, batch_dims=1) + 1, 0)


def brackets(tree: np.ndarray) -> list[tuple[int, int]]:
    """The first and the last word under each node of one tree."""
    found = [(i // 2, i // 2) for i in range(np.count_nonzero(tree[:, 3]))]
    for node in sorted(range(1, len(found), 2), key=lambda i: tree[i, 3]):
        found[node] = found[tree[node, 1] - 1][0], found[tree[node, 2] - 1][1]
    return found
