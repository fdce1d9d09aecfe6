import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli import Pair
from keras_nli.exporting.saved_model.parts import MAX_ROWS, score_in_parts
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import RESERVED
from keras_nli.text.token_budget import MAX_AREA, MAX_PADDING, divide
from keras_nli.text.vectorizer import Vectorizer

LENGTHS = st.lists(st.integers(0, 60) | st.integers(0, 6000), min_size=1, max_size=200)


def within_limits(lengths):
    padded = len(lengths) * max(lengths) ** 2
    padding = padded - sum(length**2 for length in lengths)
    return len(lengths) == 1 or (padded <= MAX_AREA and padding <= MAX_PADDING)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(LENGTHS)
def test_parts_hold_every_row_once_within_the_limits(lengths):
    rows, lengths = np.arange(len(lengths)), np.array(lengths, np.int32)
    parts = divide(rows, lengths)
    assert sorted(np.concatenate(parts)) == rows.tolist()
    assert all(within_limits(lengths[part].tolist()) for part in parts)
    if within_limits(lengths.tolist()):
        assert [part.tolist() for part in parts] == [rows.tolist()]


def test_no_part_is_smaller_than_asked():
    parts = divide(np.arange(20), np.full(20, 4096), min_rows=8)
    assert list(map(len, parts)) == [8, 12]


@pytest.mark.parametrize(
    ("lengths", "sizes"),
    [
        ([], []),
        ([0], [1]),
        ([10] * 150 + [5000] + [20] * 150, [1, MAX_ROWS, MAX_ROWS, 44]),
        ([2048] * 6, [4, 2]),
    ],
)
def test_the_export_divides_a_request_in_the_same_way(lengths, sizes):
    seen = []

    def score(part):
        seen.append(len(part["hypothesis"]))
        return tf.cast(tf.strings.length(part["hypothesis"]), tf.float32)[:, None]

    request = {"hypothesis": tf.constant(["a" * length for length in lengths], tf.string)}
    assert score_in_parts(score, request, 1).numpy()[:, 0].tolist() == lengths
    assert seen == sizes


def test_no_short_pair_is_padded_to_a_long_one(monkeypatch):
    vectorizer = Vectorizer(TextAssets(4096, [*RESERVED, "dog"]), ["words"])
    pairs = [Pair("dog " * (i + 1), "dog") for i in range(20)]
    pairs[9] = Pair("dog", "dog " * 1200)
    preprocess, chunks = vectorizer._preprocess, []

    def record(premises, *others):
        chunks.append(len(premises))
        return preprocess(premises, *others)

    monkeypatch.setattr(vectorizer, "_preprocess", record)
    inputs, _ = vectorizer(pairs)
    assert chunks == [1, 19]
    assert inputs.longest_sides.tolist() == [*range(1, 10), 1200, *range(11, 21)]
