import csv
import io

import numpy as np
import pytest

from keras_nli.recipe.results_tables import ResultsTable
from keras_nli.reproduction.results import Outcome, gather
from keras_nli.reproduction.writing import markdown, spreadsheet


@pytest.mark.parametrize(
    ("ours", "tau"),
    [([1, 2, 3, 9], "1.00"), ([3, 2, 1, 9], "-1.00"), ([1, 3, 2, 0], "0.33"), ([5, 5, 5, 1], None)],
)
def test_our_order_is_compared_with_that_of_the_rows_that_have_a_published_figure(ours, tau):
    rows = [{"name": x, "recipe": x, "published": {"full": 80 + i}} for i, x in enumerate("abc")]
    table = ResultsTable(title="T", main="a", rows=[*rows, {"name": "Floor", "recipe": "d"}])
    outcomes = [
        Outcome(
            row,
            answers={0: {"full": {"gold": np.zeros(10, int), "right": np.arange(10) < right}}},
            metrics=[{"parameters": 1, "training_seconds": 1}],
        )
        for row, right in zip(table.rows, ours, strict=True)
    ]
    text = markdown(gather(table, outcomes, {}))
    assert f"published one: {tau} on full." in text if tau else "Kendall" not in text


def test_the_csv_has_each_control_beside_the_set_that_it_was_measured_on():
    sets = ["validation", "full", "hard"]
    row = {
        "name": "A",
        "recipe": "a",
        "published": {},
        "comparable": True,
        "errors": [],
        "accuracy": {name: {"mean": 0.8, "deviation": None, "runs": [0.8]} for name in sets},
    }
    controls = {"shuffled_premises": -0.25, "shuffled_photos": -0.125}
    results = {"tested_on": "full", "majority": dict.fromkeys(sets, 0.4)}
    text = spreadsheet({**results, "rows": [row | controls, row]})
    found = [
        [line[key] for key in ("set", *controls)] for line in csv.DictReader(io.StringIO(text))
    ]
    assert found[:3] == [["validation", "-0.25", ""], ["full", "", "-0.125"], ["hard", "", ""]]
    assert found[3:] == [[name, "", ""] for name in sets]
