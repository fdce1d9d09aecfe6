from pathlib import Path

from tools.list_options import page


def test_the_page_of_options_is_current():
    written = (Path(__file__).parents[2] / "docs" / "options.md").read_text(encoding="utf-8")
    assert written == page(), "run: python tools/list_options.py docs/options.md"
