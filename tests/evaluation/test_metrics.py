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


def test_a_tally_of_several_classes_a_row():
    tally = metrics.Tally()
    for gold, answers in [({"a", "b"}, {"a"}), ({"a"}, {"a", "b"}), (set(), set())]:
        tally.add(gold, answers)
    figures = tally.figures()
    assert (figures["accuracy"], figures["micro_f1"], figures["macro_f1"]) == (1 / 3, 2 / 3, 0.5)
    assert (figures["commonest"], figures["majority"]) == ("a", 2 / 3)
    assert figures["recall"] == {"a": 1, "b": 0}


def test_figures_at_a_threshold():
    gold, scores = np.array([1, 1, 0, 0, 0], bool), np.array([0.9, 0.4, 0.4, 0.2, 0.1])
    assert metrics.threshold_figures(gold, scores, 0.5) == pytest.approx(
        {
            "count": 5,
            "accuracy": 0.8,
            "majority": 0.6,
            "balanced_accuracy": 0.75,
            "roc_auc": 5.5 / 6,
            "best_threshold": 0.3,
            "best_balanced_accuracy": 5 / 6,
        }
    )
    assert "roc_auc" not in metrics.threshold_figures(gold[:2], scores[:2], 0.5)
