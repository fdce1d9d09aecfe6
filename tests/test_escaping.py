import json
import sys

import pytest
from rich.table import Table

from keras_nli import console
from keras_nli.errors import UserError
from keras_nli.escaping import json_text, visible
from tests import toy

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


@pytest.mark.parametrize(
    ("is_terminal", "printed"), [(True, r"a\x1b\u202e"), (False, "a\x1b\u202e")]
)
def test_a_result_is_escaped_on_a_terminal_alone(is_terminal, printed, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    console.echo("a\x1b\u202e")
    assert capsys.readouterr().out == printed + "\n"


def test_json_is_harmless_and_holds_the_same_text():
    text = json_text(RAW)
    assert (visible(text), json.loads(text)) == (text, RAW)


def test_a_usage_error_that_quotes_an_argument_is_harmless():
    assert r"'a\x1b[2J' is not" in toy.invoke("predict", "run", "--column", "a\x1b[2J").stderr
