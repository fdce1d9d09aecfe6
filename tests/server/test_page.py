"""The page at / and the API documentation, in a real browser that may reach only the server."""

import io
import random

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from keras_nli.inference.inspection import Inspection
from tests.inference import fakes
from tests.server.fakes import (
    PATIENCE,
    WARNING,
    WordScorer,
    b64,
    expected,
    png,
    proxy,
    serving,
    wait_until,
)

NASTY = "</script><img src=x onerror=alert(1)> \"' 狗在跑"
PHONE = {"width": 360, "height": 640}

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture
def visit(browser):
    page, problems = browser.new_page(viewport=PHONE), []
    page.set_default_timeout(1000 * PATIENCE)
    # Chromium logs every refused request, which some tests cause.
    page.on("console", lambda m: "Failed to load resource" in m.text or problems.append(m.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))

    def go(client, path="/"):
        def block(route):
            problems.append(route.request.url)
            route.abort()

        page.route(lambda url: not f"{url}/".startswith(f"{client.url}/"), block)
        page.goto(client.url + path)
        return page

    yield go
    page.close()
    assert problems == []


def shown_shares(page):
    expect(page.locator("#answer h2")).to_be_visible()
    cells = page.locator("#answer td:last-child").all_inner_texts()
    return pytest.approx([float(cell.removesuffix("%")) / 100 for cell in cells], abs=1e-3)


def drop(page, name, content):
    script = """([name, encoded]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(encoded), c => c.charCodeAt(0))], name));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, [name, b64(content)["b64"]])
    page.dispatch_event("#drop-area", "drop", {"dataTransfer": transfer})


def test_a_pair_and_a_photo_by_keyboard_on_a_phone(client, visit):
    page, hypothesis = visit(client), f"a dog {NASTY}"
    with page.expect_file_chooser() as chooser:
        for _ in range(page.get_by_role("link").count()):
            page.keyboard.press("Tab")
        for text in ("a dog runs", hypothesis):
            page.keyboard.press("Tab")
            page.keyboard.insert_text(text)
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
    chooser.value.set_files({"name": "red.png", "mimeType": "image/png", "buffer": png()})
    expect(page.get_by_alt_text("The chosen photo")).to_be_visible()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert shown_shares(page) == expected("a dog runs", hypothesis, png())

    # This model has no attention, so its explanation is by occlusion alone.
    explanation = page.frame_locator("iframe").locator("main")
    expect(explanation).to_contain_text("What the answer depends on")
    expect(explanation.get_by_text("photo blanked")).to_be_visible()
    expect(explanation).to_contain_text(NASTY)
    fits = "() => document.documentElement.scrollWidth <= innerWidth"
    expect(page.locator("iframe")).to_have_attribute("sandbox", "allow-scripts")
    expect(page.locator("iframe")).to_be_in_viewport()
    assert page.evaluate(fits) and explanation.evaluate(fits)

    page.get_by_role("button", name="Remove the photo").press("Enter")
    expect(page.locator("#pair-panel .results")).to_have_class("results stale")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("The model had no photo.")
    assert shown_shares(page) == expected("a dog runs", hypothesis)
    expect(explanation.get_by_text("What the answer depends on")).to_be_visible()
    expect(explanation.get_by_text("Probabilities")).to_be_hidden()


def test_dropped_photos_and_what_the_page_says_of_bad_input(visit):
    with serving(WordScorer(), max_body_bytes=4096, max_explained_characters=50) as client:
        page = visit(client)
        page.get_by_label("Hypothesis").fill("not red")
        page.get_by_label("Premise").fill("red")
        drop(page, "<b>large.png", bytes(4000))
        expect(page.get_by_role("alert")).to_contain_text("<b>large.png is too large")
        page.get_by_role("button", name="Predict").click()  # It must not answer without the photo.
        expect(page.get_by_role("alert")).to_contain_text("<b>large.png is too large")
        assert client.scorer.batches == []
        drop(page, "notes.png", b"no pixels here")
        page.get_by_role("button", name="Predict").click()
        expect(page.get_by_role("alert")).to_have_text("The photo: not an image")
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)

        drop(page, "red.png", png())
        page.get_by_label("Premise").fill("red " * 30)
        page.get_by_role("button", name="Predict").click()
        assert shown_shares(page) == expected("red", "not red", png())
        expect(page.locator("#answer")).to_contain_text("read only part of it")
        expect(page.locator("#explanation")).to_contain_text("up to 50 characters")
        expect(page.locator("#pair-panel [role=alert]")).to_be_empty()
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")


def test_the_answer_stays_when_the_explanation_fails(visit):
    class Unexplainable(WordScorer):
        def inspect(self, pair):
            raise NotImplementedError

    with serving(Unexplainable(inputs=("hypothesis",))) as client:
        page = visit(client)
        assert page.locator("textarea, input").count() == 1  # This model cannot verify, either.
        page.get_by_label("Hypothesis").fill("not so")
        page.keyboard.press("Enter")
        expect(page.locator("#explanation")).to_contain_text("There is no explanation.")
        expect(page.locator("#answer h2")).to_have_text("contradiction")


def predict(page, premise="a dog runs", hypothesis="a dog moves"):
    page.get_by_label("Premise").fill(premise)
    page.get_by_label("Hypothesis").fill(hypothesis)
    page.get_by_role("button", name="Predict").click()


def test_after_back_the_photo_is_sent_or_its_field_is_empty(client, visit, tmp_path):
    (file := tmp_path / "red.png").write_bytes(png())
    page = visit(client)
    page.locator("#photo").set_input_files(file)
    page.goto(f"{client.url}/health")
    page.go_back()
    predict(page)
    photo = png() if page.locator("#photo").input_value() else None
    assert shown_shares(page) == expected("a dog runs", "a dog moves", photo)
    assert page.get_by_alt_text("The chosen photo").is_visible() == bool(photo)


def test_a_photo_that_the_browser_restores_without_an_event_is_sent(client, visit):
    page = visit(client)
    script = """(bytes) => {
        const restored = new DataTransfer();
        restored.items.add(new File([Uint8Array.from(bytes)], "red.png"));
        document.getElementById("photo").files = restored.files;
    }"""
    page.evaluate(script, list(png()))
    predict(page)
    assert shown_shares(page) == expected("a dog runs", "a dog moves", png())


def test_a_large_photo_is_scaled_down_upright_and_used(client, visit, tmp_path):
    size, sideways = (3000, 2400), Image.Exif()
    sideways[0x0112] = 6
    noise = Image.frombytes("RGB", size, random.Random(0).randbytes(3 * size[0] * size[1]))
    noise.save(file := tmp_path / "large.jpg", quality=100, subsampling=0, exif=sideways)
    assert file.stat().st_size > 12 * 2**20
    page = visit(client)
    page.locator("#photo").set_input_files(file)
    predict(page)
    expect(page.locator("#answer")).to_contain_text("The model used the photo.")
    assert Image.open(io.BytesIO(client.scorer.batches[0][0].image)).size == (1639, 2048)


def test_a_chosen_word_and_its_photo_are_both_in_view(visit):
    class Looking(WordScorer):
        def inspect(self, pair):
            words = {side: getattr(pair, side).split() for side in ("premise", "hypothesis")}
            outputs = {f"{side}_regions": np.full((len(words[side]), 4), 0.25) for side in words}
            outputs["probabilities"] = np.full(3, 1 / 3)
            return {"": Inspection(words, words, outputs, pair.image)}

    with serving(Looking()) as client:
        page = visit(client)
        drop(page, "red.png", png())
        predict(page, "a dog runs far " * 12)
        frame = page.frame_locator("iframe")
        for size in (PHONE, {"width": 1280, "height": 720}):
            page.set_viewport_size(size)
            for word in frame.locator("button.word").first, frame.locator("button.word").last:
                word.click()
                expect(frame.locator("figure img")).to_be_in_viewport(ratio=0.95)
                expect(word).to_be_in_viewport(ratio=0.95)


def test_each_answer_in_an_unknown_script_shows_the_warning(client, visit):
    page = visit(client)
    for hypothesis in ("собака", "собака бежит"):
        predict(page, hypothesis=hypothesis)
        expect(page.locator("#answer .error")).to_have_text(WARNING)
        expect(page.locator("#answer .error")).to_be_in_viewport(ratio=1)


def test_spaces_get_the_prompt_for_an_empty_field(client, visit):
    page = visit(client)
    for field, sentences in ("Premise", (" \u00a0", "a")), ("Hypothesis", ("a", "\u3000 \n")):
        predict(page, *sentences)
        expect(page.get_by_label(field)).to_be_focused()
        assert page.get_by_label(field).evaluate("(field) => field.validity.valueMissing")
    assert client.scorer.batches == []


def test_editing_dims_the_answer_and_drops_its_explanation(visit):
    with serving(WordScorer()) as client:
        page, results = visit(client), "#pair-panel .results"
        client.scorer.permits.release()  # For the answer, but not for its explanation.
        predict(page, "heavy rain")
        # Playwright passes a page's requests on only while it is being called.
        wait_until(lambda: page.title() and len(client.scorer.batches) == 2)
        expect(page.locator(results)).to_have_css("opacity", "1")
        page.get_by_label("Hypothesis").press("s")
        expect(page.locator(results)).to_have_css("opacity", "0.4")
        client.wait_for_queue(0)
        predict(page)
        expect(page.locator("#answer h2")).to_have_text("entailment")
        expect(page.locator(results)).to_have_css("opacity", "1")


def test_the_verify_form_shows_failures_first_and_text_as_text(visit):
    scorer = WordScorer()
    scorer.score = fakes.WordScorer(scorer.labels).score
    with serving(scorer) as client:
        page = visit(client)
        page.get_by_role("link", name="Verify an answer").click()
        page.get_by_label("Document").fill(
            "What happened? Rain fell. Type `<img src=x onerror=alert(1)>` here."
        )
        page.get_by_label("Question").fill("What happened?")
        page.get_by_label("Answer").fill("Sure! Rain fell. Cats write `<b>bold</b>` words.")
        page.get_by_role("button", name="Verify").click()
        expect(page.locator("#verdicts h2")).to_have_text("Not supported")
        failed, passed, skipped = page.locator("article").all()
        expect(failed).to_be_in_viewport()
        expect(failed).to_contain_text("<b>bold</b>")
        expect(failed).to_contain_text("<img src=x onerror=alert(1)>")
        expect(passed).to_have_class("supported")
        expect(skipped).to_contain_text("Sure!")
        assert page.locator("#verdicts :is(b, img)").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

        page.get_by_label("Answer").fill("Hello!")
        page.get_by_role("button", name="Verify").click()
        expect(page.locator("#verdicts h2")).to_have_text("Nothing to check")


@pytest.mark.slow
def test_the_page_and_the_api_documentation_work_under_a_proxys_prefix(visit):
    with (
        serving(WordScorer(), allowed_hosts=("127.0.0.1",)) as client,
        proxy(client, "/tools/nli") as proxied,
    ):
        page = visit(proxied, "")
        predict(page)
        expect(page.frame_locator("iframe").locator("main")).to_contain_text("depends on")
        page.get_by_role("link", name="API documentation").click()
        page.locator(".opblock-summary-control", has_text="nli:predict").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"label": "neutral"')
