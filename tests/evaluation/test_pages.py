"""The pages, in a real browser with no network."""

import html
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor

import keras_nli
from keras_nli import UserError
from keras_nli.escaping import visible
from tests import toy
from tests.inference.rules import rule_predictor

pytestmark = pytest.mark.slow

NASTY = "</script><script>alert(1)</script> \"'$\\frac{1}$ =1+1 狗在跑"


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def go(path):
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield go
    page.close()
    assert faults == []


def test_choosing_a_word_colours_its_regions(photo_predictor, visit, tmp_path):
    photo = Image.new("RGB", (32, 32), "red")
    photo.paste("blue", (0, 0, 16, 32))
    photo.save(name := tmp_path / "<b>\"$x$'.png")
    explanation = keras_nli.explain(photo_predictor, NASTY, "It is red.", name)
    explanation.cases[0].inspections[""].outputs["lexical_hypothesis_regions"][2] = [
        0.5,
        0.0,
        0.25,
        0.25,
    ]
    page = visit(explanation.save(tmp_path / "page.html"))
    assert NASTY in page.inner_text("main")
    assert name.name in page.inner_text("figcaption")

    def opacities():
        return page.evaluate("""() => {
            const copy = new OffscreenCanvas(2, 2).getContext("2d");
            copy.drawImage(document.querySelector("canvas"), 0, 0);
            return [...copy.getImageData(0, 0, 2, 2).data].filter((_, i) => i % 4 == 3);
        }""")

    page.get_by_role("button", name="red").first.click()
    assert opacities() == pytest.approx([102, 0, 0, 0], abs=3)
    assert "2.0 times" in page.inner_text("figcaption")
    page.keyboard.press("ArrowLeft")
    assert "“is” looks (lexical hypothesis)" in page.inner_text("figcaption")
    page.keyboard.press("Escape")
    assert (page.locator("[aria-pressed=true]").count(), max(opacities())) == (0, 0)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.inner_text("[aria-pressed=true]").split()[0] == "red"

    (notebook := tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8>{explanation._repr_html_()}", encoding="utf-8"
    )
    assert NASTY in visit(notebook).frame_locator("iframe").locator("main").inner_text()


def test_a_file_of_pairs_as_a_page_and_as_pictures(text_run, visit, tmp_path):
    rows = [
        {"premise": NASTY, "hypothesis": "$a$ \x01"},
        {"premise": "", "hypothesis": "x"},
        *toy.rows(),
    ]
    file = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    for name in ("a.html", "a.svg", "a.png"):
        result = toy.invoke("explain", text_run, file, "--limit", 3, "--out", tmp_path / name)
        assert (result.exit_code, "first 3 rows" in result.stderr) == (0, True)
    page = visit(tmp_path / "a.html")
    assert page.locator("section").count() == 3
    assert page.get_by_alt_text("alignment").count() == 2  # An empty premise has none.
    picture = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert r"$a$ \x01" in "".join(picture.itertext())
    assert not picture.findall(".//{*}script")
    assert (
        "up to 12 pairs"
        in toy.invoke("explain", text_run, file, "--out", tmp_path / "b.png").stderr
    )
    with pytest.raises(UserError, match=r"must end in \.html"):
        keras_nli.explain(rule_predictor(), "a", "b").save(tmp_path / "a.pdf")


def test_even_attention_is_faint_on_the_page(photo_predictor, corpus, visit, tmp_path):
    explanation = keras_nli.explain(
        photo_predictor, "A dog runs.", "It is.", corpus / "photos/red.png"
    )
    for name, weights in explanation.cases[0].inspections[""].outputs.items():
        if name.endswith("_attention"):
            weights[:] = np.linspace(0.98, 1.02, len(weights)) / len(weights)
    page = visit(explanation.save(tmp_path / "page.html"))
    backgrounds = page.locator("button.word").evaluate_all(
        "words => words.map(word => getComputedStyle(word).backgroundColor)"
    )
    assert len(backgrounds) == 3 * (4 + 3)
    assert min(min(ImageColor.getrgb(colour)) for colour in backgrounds) > 235


def test_control_characters_are_shown_as_text(photo_predictor, visit, tmp_path):
    pair = keras_nli.Pair("A\x07 dog.", "It\x1b is.", label="\x08gold", id="\x7f", image="red.png")
    (case,) = keras_nli.explain(photo_predictor, pairs=[pair]).cases
    renamed = {f"\x1b[31m{label}": x for label, x in case.probabilities.items()}
    explanation = keras_nli.Explanation("run", [replace(case, probabilities=renamed)])
    picture = ElementTree.parse(explanation.save(tmp_path / "a.svg")).getroot()
    page = visit(explanation.save(tmp_path / "a.html"))
    for text in ("".join(picture.itertext()), page.inner_text("main")):
        assert visible(text) == text
        for shown in (r"\x1b[31m", r"A\x07 dog.", r"It\x1b is.", r"\x08gold"):
            assert shown in text


def test_a_report_on_ten_thousand_pairs(photo_run, text_run, visit, tmp_path):
    rows = [
        {**row, "genre": NASTY if i % 2 else "plain"} for i, row in enumerate(list(toy.rows()) * 67)
    ]
    for i in range(0, len(rows), 3):  # Wrong gold labels make confident mistakes.
        rows[i]["label"] = toy.LABELS[toy.LABELS.index(rows[i]["label"]) - 1]
    rows[0]["id"] = NASTY
    file, report = toy.write_jsonl(tmp_path / "<i>'.jsonl", rows), tmp_path / "report.html"
    result = toy.invoke(
        "evaluate", photo_run, file, "--report", report, "--against", text_run, "--json"
    )
    (figures,) = json.loads(result.stdout).values()
    assert report.stat().st_size < 5e6
    assert figures["photos"]["true"] == figures["accuracy"] > figures["photos"]["shuffled"]
    assert figures["against"]["difference"] == pytest.approx(
        figures["accuracy"] - figures["against"]["accuracy"]
    )

    page = visit(report)
    for text in [
        NASTY,
        file.name,
        f"{figures['accuracy']:.1%}",
        f"{figures['photos']['blank']:.1%}",
        "McNemar",
    ]:
        assert text in page.inner_text("main")
    assert html.escape("<i>") in report.read_text(encoding="utf-8")
    mistakes = page.locator(".listing").first
    mistakes.get_by_label("Search").click()
    page.keyboard.type("CAFÉ")
    mistakes.locator("select[name=gold]").select_option(gold := figures["mistakes"][0]["gold"])
    wanted = sum("café" in m["premise"] and m["gold"] == gold for m in figures["mistakes"])
    assert mistakes.locator("tbody tr:visible").count() == wanted < 500
    assert mistakes.locator("output").inner_text() == f"{wanted} of 500"
