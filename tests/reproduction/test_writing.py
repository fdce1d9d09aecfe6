import csv
import io

from keras_nli.reproduction.writing import spreadsheet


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
