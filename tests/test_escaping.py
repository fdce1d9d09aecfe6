import pytest
from rich.table import Table

from keras_nli import console
from keras_nli.errors import UserError
from keras_nli.escaping import visible

RAW, SHOWN = "a\x1b[2J\x00\r\x9b\udcffé", r"a\x1b[2J\x00\r\x9b\udcffé"


@pytest.mark.parametrize("text", ["two\nlines\tand a tab", "東京 👩‍🔬 می‌روم", r"C:\new", SHOWN])
def test_ordinary_text_is_unchanged(text):
    assert visible(text) == text


def test_errors_notices_and_tables_show_control_characters_as_text(capsys):
    assert str(UserError(RAW)) == SHOWN
    console.notice(RAW)
    table = Table(RAW)
    table.add_row(RAW)
    console.stdout.print(table)
    out, errors = capsys.readouterr()
    assert (errors, out.count(SHOWN)) == (SHOWN + "\n", 2)
