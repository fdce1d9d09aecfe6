"""Scores a request in batches of similar length inside the graph, to bound padding and memory.

`text.token_budget` does the same outside the graph.
"""

from collections.abc import Callable

import tensorflow as tf

from keras_nli.layers.kernels.threading import on_one_thread
from keras_nli.text.token_budget import MAX_AREA, MAX_PADDING

Request = dict[str, tf.Tensor]

MAX_ROWS = 128


def score_in_parts(
    score: Callable[[Request], tf.Tensor], request: Request, classes: int
) -> tf.Tensor:
    """`score(request)`, which is `[rows, classes]`, computed for a few rows at a time.

    Rows are measured in bytes, since the tokenizer's own padding is part of the cost.
    """
    count = tf.size(next(iter(request.values())))

    def sort() -> tuple[tf.Tensor, tf.Tensor]:
        lengths = [tf.strings.length(x) for name, x in request.items() if name != "image"]
        longest_first, order = tf.math.top_k(tf.reduce_max(lengths, 0), count)
        return tf.square(tf.cast(longest_first, tf.float64)), order

    areas, order = on_one_thread(sort)

    def score_next(start: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def take() -> tuple[tf.Tensor, tf.Tensor, Request]:
            end = start + _rows_that_fit(areas[start : start + MAX_ROWS])
            rows = order[start:end]
            return end, rows[:, None], {name: tf.gather(x, rows) for name, x in request.items()}

        end, places, part = on_one_thread(take)
        return end, tf.tensor_scatter_nd_update(scores, places, score(part))

    # One iteration at a time, or several parts would be in memory at once.
    _, scores = tf.while_loop(
        lambda start, _: start < count,
        score_next,
        (0, tf.zeros([count, classes])),
        parallel_iterations=1,
    )
    return scores


def _rows_that_fit(areas: tf.Tensor) -> tf.Tensor:
    """How many rows make the next batch, given their squared lengths in descending order."""
    padded = areas[0] * tf.cumsum(tf.ones_like(areas))
    fits = (padded <= MAX_AREA) & (padded - tf.cumsum(areas) <= MAX_PADDING)
    return tf.maximum(tf.reduce_sum(tf.cast(fits, tf.int32)), 1)
