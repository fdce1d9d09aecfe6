import datetime
import io
import zipfile

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from keras_nli import UserError
from keras_nli.data.results.workbook import check_fits, open_workbook


def written(row):
    with open_workbook(content := io.BytesIO()) as write_row:
        write_row(row)
    return content


def test_text_stays_text():
    texts = [
        "=1+1",
        '=HYPERLINK("x")',
        "{=1+1}",
        "https://example.com",
        "<r>a & b</r>",
        "#N/A",
        "+44 20",
        "007",
        "TRUE",
        " 東京\n",
        "\x1b\r",
        "_x0041_",
    ]
    content = written(texts)
    (cells,) = openpyxl.load_workbook(content).active.rows
    assert [(cell.data_type, unescape(cell.value)) for cell in cells] == [("s", x) for x in texts]
    assert b"<f>" not in zipfile.ZipFile(content).read("xl/worksheets/sheet1.xml")


def test_other_values_keep_their_type_if_excel_has_it():
    noon = datetime.datetime(2020, 1, 2, 12)
    kept = [None, 3, -0.5, True, noon]
    as_text = {
        "12345678901234567": 12345678901234567,
        "1850-01-02": datetime.date(1850, 1, 2),
        "a\\ud800": "a\ud800",
        "nan": float("nan"),
        "2020-01-02 12:00:00+00:00": noon.replace(tzinfo=datetime.UTC),
        '["é"]': ["é"],
    }
    (values,) = openpyxl.load_workbook(written([*kept, *as_text.values()])).active.values
    assert list(values) == [*kept, *as_text]


@pytest.mark.parametrize(
    ("number", "cells", "message"),
    [
        (2, ["x" * 32_768], "Row 2 has a cell of over 32,767 characters"),
        (2, ["😀" * 16_384], "Row 2 has a cell of over 32,767 characters"),
        (0, ["name"] * 16_385, "The header has over 16,384 columns"),
        (1_048_576, [1], "There are over 1,048,575 rows"),
    ],
    ids=["text", "emoji", "columns", "rows"],
)
def test_what_excel_would_cut_is_refused(number, cells, message):
    check_fits(1_048_575, ["x" * 32_767])
    with pytest.raises(UserError, match=message):
        check_fits(number, cells)
