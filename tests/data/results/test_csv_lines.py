import csv
import io

from keras_nli.data.results.csv_lines import csv_line


def test_text_stays_text_and_numbers_stay_numbers():
    formulas = ["=1+1", "+44 20", "-1+2", "@home", "\tx", "\rx", "\n=1", "＝1"]
    line = csv_line([*formulas, -1, "-0.5", "a, b", None, ["é"]])
    [row] = csv.reader(io.StringIO(line, newline=""))
    assert row == [*(f"'{text}" for text in formulas), "-1", "-0.5", "a, b", "", '["é"]']
