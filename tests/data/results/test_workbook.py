import datetime
import io
import zipfile

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from keras_nli import UserError
from keras_nli.data import xlsx_writer
from keras_nli.data.xlsx_writer import check_fits, write_xlsx


def written(row):
    write_xlsx(content := io.BytesIO(), [row], "sheet")
    return content


def test_text_stays_text():
    texts = [
        "=1+1",
        '=HYPERLINK("x")',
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
        "nan": float("nan"),
        "2020-01-02 12:00:00+00:00": noon.replace(tzinfo=datetime.UTC),
        '["é"]': ["é"],
    }
    (values,) = openpyxl.load_workbook(written([*kept, *as_text.values()])).active.values
    assert list(values) == [*kept, *as_text]


def test_what_excel_would_cut_is_refused(monkeypatch):
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 3)
    check_fits([["name"], ["x" * 32_767], [1]])
    for rows, message in [
        ([["name"], [1], ["x" * 32_768]], "Row 2 has a cell of over 32,767 characters"),
        ([["name"] * 16_385], "The header has over 16,384 columns"),
        ([["name"], [1], [2], [3]], "There are over 2 rows"),
    ]:
        with pytest.raises(UserError, match=message):
            check_fits(rows)
