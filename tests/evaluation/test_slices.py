import numpy as np

from keras_nli import Pair
from keras_nli.evaluation import metrics
from keras_nli.evaluation.slices import accuracy_by_slice


def test_slices():
    pairs = [
        Pair("A dog runs", "A dog runs", extra={"genre": "fiction", "votes": [1], "same": 1}),
        Pair("A dog runs", "It doesn't move", extra={"genre": "fiction", "votes": [2], "same": 1}),
        Pair("狗不跑" * 4, "狗在睡觉", extra={"genre": "新闻", "votes": [3], "same": 1}),
    ]
    slices = accuracy_by_slice(pairs, np.array([True, False, True]))
    assert {
        name: {k: (g["count"], g["accuracy"]) for k, g in groups.items()}
        for name, groups in slices.items()
    } == {
        "premise length": {"under 10 words": (2, 0.5), "10 to under 15 words": (1, 1)},
        "hypothesis length": {"under 5 words": (3, 2 / 3)},
        "word overlap": {"under 25%": (1, 0), "25 to under 50%": (1, 1), "100%": (1, 1)},
        "negation": {"neither sentence": (1, 1), "premise only": (1, 1), "hypothesis only": (1, 0)},
        "column: genre": {"fiction": (2, 0.5), "新闻": (1, 1)},
    }


def test_a_numeric_column_is_cut_into_quarters():
    pairs = [Pair("a", "b", extra={"score": str(i), "note": f"n{i}"}) for i in range(41)]
    slices = accuracy_by_slice(pairs, np.arange(41) < 10)
    assert "column: note" not in slices
    assert [(k, g["accuracy"]) for k, g in slices["column: score"].items()] == [
        ("under 10", 1),
        ("10 to under 20", 0),
        ("20 to under 30", 0),
        ("30 or more", 0),
    ]


def test_calibration_error():
    probabilities = np.array([[0.95, 0.05]] * 2 + [[0.35, 0.65]] * 2)
    error = metrics.calibration(np.array([0, 1, 1, 1]), probabilities)["error"]
    assert round(error, 6) == (0.45 + 0.35) / 2


def test_quarters_of_large_numbers_keep_their_digits():
    pairs = [Pair("a", "b", extra={"day": str(20240100 + i)}) for i in range(41)]
    names = list(accuracy_by_slice(pairs, np.arange(41) < 10)["column: day"])
    assert len(names) == 4 and names[1] == "20240110 to under 20240120"
