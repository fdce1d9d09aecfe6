"""The page of made-up model outputs, on a small phone."""

import pytest
from PIL import Image

from keras_nli.explanation.page import render_cases
from tests.explanation.test_pictures import HEBREW, case_of, sample_of

pytestmark = pytest.mark.slow

WIDTH, HEIGHT = 360, 640


@pytest.fixture
def page(browser, tmp_path):
    Image.new("RGB", (48, 32), "yellow").save(photo := tmp_path / "photo.png")
    page = browser.new_page(offline=True, viewport={"width": WIDTH, "height": HEIGHT})
    page.set_content(render_cases("run", [case_of(sample_of("A dog " * 40, HEBREW, photo))] * 2))
    yield page
    page.close()


def test_hebrew_runs_right_to_left_and_so_do_the_arrow_keys(page):
    page.set_viewport_size({"width": 1200, "height": HEIGHT})
    rows = page.locator("section").first.locator("td[dir=rtl]:has(.word)").all()
    assert len(rows) == 2
    for row in rows:
        x = [word.bounding_box()["x"] for word in row.locator(".word").all()]
        assert sorted(range(6), key=x.__getitem__) == [5, 3, 4, 2, 1, 0]
    page.get_by_role("button", name="הכלב").first.click()
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("[aria-pressed=true]").split()[0] == "רץ"


def test_a_chosen_word_and_its_photo_are_both_in_view(page):
    case = page.locator("section").first
    word = case.locator("button.word").first
    word.evaluate("word => word.scrollIntoView({block: 'end'})")
    word.click()
    chosen, photo = word.bounding_box(), case.locator("canvas").bounding_box()
    assert 0 <= chosen["y"] < chosen["y"] + chosen["height"] <= photo["y"]
    assert photo["y"] + photo["height"] <= HEIGHT
    assert photo == case.locator("figure img").bounding_box()
    assert page.evaluate("document.documentElement.scrollWidth") == WIDTH
