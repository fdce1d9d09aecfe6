import numpy as np
import pytest

from keras_nli.evaluation import metrics


def test_summary():
    gold, said = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 2, 1, 0])
    summary = metrics.summarise(gold, np.eye(3)[said], ["a", "b", "c"])
    assert (summary["count"], summary["accuracy"], summary["majority"]) == (6, 4 / 6, 4 / 6)
    assert summary["recall"] == {"a": 0.75, "b": 0.5}
    assert summary["confusion"]["a"] == {"a": 3, "b": 0, "c": 1}
    assert summary["macro_f1"] == pytest.approx((6 / 8 + 2 / 3) / 2)


def test_wilson_interval():
    assert metrics.interval(80, 100) == pytest.approx([0.7112, 0.8666], abs=1e-4)


def test_paired_comparison():
    ours, theirs = (
        np.array([1] * 9 + [0] + [1] * 10, bool),
        np.array([0] * 9 + [1] + [1] * 10, bool),
    )
    result = metrics.compare(ours, theirs)
    assert (result["wins"], result["losses"], result["difference"]) == (9, 1, 0.4)
    assert result["p_value"] == pytest.approx(2 * 11 / 1024)
    assert metrics.compare(ours, ours)["p_value"] == 1
