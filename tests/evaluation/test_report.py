import numpy as np
import pytest

from keras_nli.evaluation import metrics
from keras_nli.evaluation.report import write_report
from keras_nli.inference.provenance import Provenance


def report_on(labels, path):
    """The page for a model that is right except on the second class, which it calls the first."""
    gold = np.arange(len(labels))
    scores = np.eye(len(labels))[np.where(gold == 1, 0, gold)]
    calibration = metrics.calibration(gold, scores)
    pair = {"id": "1", "premise": labels[1], "hypothesis": "h", "confidence": 1.0}
    figures = {
        **metrics.summarise(gold, scores, labels),
        "calibration": {"temperature": 1.0, "before": calibration, "after": calibration},
        "slices": {},
        "mistakes": [{**pair, "gold": labels[1], "label": labels[0]}],
    }
    write_report(path, Provenance("run"), {"test": figures})
    return path.read_text(encoding="utf-8")


def test_a_thousand_labels_give_a_small_page(tmp_path):
    page = report_on([f"class {i}" for i in range(1000)], tmp_path / "report.html")
    assert len(page.encode()) < 1e6
    assert '<td>class 1</td><td>class 0</td><td class="number">1</td>' in page
    assert '<td>class 999</td><td class="number">1</td><td class="number">100.0%</td>' in page


@pytest.mark.parametrize("classes", [3, 40])
def test_control_characters_are_shown_as_text(classes, tmp_path):
    page = report_on([f"\x1b[2J\x00{i}" for i in range(classes)], tmp_path / "report.html")
    assert r"\x1b[2J\x001" in page
    assert not {"\x1b", "\x00"} & set(page)
