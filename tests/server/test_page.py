"""The page at / and the API documentation, in a real browser that may reach only the server."""

import pytest
from playwright.sync_api import expect

from tests.server.fakes import PATIENCE, WordScorer, b64, expected, png, serving, wait_until

NASTY = "</script><img src=x onerror=alert(1)> \"' 狗在跑"
PHONE = {"width": 360, "height": 640}

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture
def visit(browser):
    page, problems = browser.new_page(viewport=PHONE), []
    # Chromium logs every refused request, which some tests cause.
    page.on("console", lambda m: "Failed to load resource" in m.text or problems.append(m.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))

    def go(client, path="/"):
        def block(route):
            problems.append(route.request.url)
            route.abort()

        page.route(lambda url: not url.startswith(f"{client.url}/"), block)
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
        page.keyboard.press("Tab")  # The link to the documentation.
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
    is_whole = "() => document.documentElement.scrollHeight <= innerHeight"
    expect(page.locator("iframe")).to_have_attribute("sandbox", "allow-scripts")
    expect(page.locator("iframe")).to_be_in_viewport()
    wait_until(lambda: explanation.evaluate(is_whole))
    assert page.evaluate(fits) and explanation.evaluate(fits)

    page.get_by_role("button", name="Remove the photo").press("Enter")
    expect(page.locator("iframe")).to_be_hidden()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert shown_shares(page) == expected("a dog runs", hypothesis)
    expect(explanation.get_by_text("What the answer depends on")).to_be_visible()
    expect(explanation.get_by_text("Probabilities")).to_be_hidden()


def test_dropped_photos_and_what_the_page_says_of_bad_input(visit):
    with serving(WordScorer(), max_body_bytes=4096, max_explained_characters=50) as client:
        page = visit(client)
        page.get_by_label("Hypothesis").fill("not red")
        drop(page, "<b>large.png", bytes(4000))
        expect(page.get_by_role("alert")).to_contain_text("<b>large.png is over the limit")
        drop(page, "notes.png", b"no pixels here")
        page.get_by_role("button", name="Predict").click()
        expect(page.get_by_role("alert")).to_have_text("The photo: not an image")

        drop(page, "red.png", png())
        page.get_by_label("Premise").fill("red " * 30)
        page.get_by_role("button", name="Predict").click()
        assert shown_shares(page) == expected("red", "not red", png())
        expect(page.locator("#answer")).to_contain_text("read only part of it")
        expect(page.get_by_role("status")).to_contain_text("up to 50 characters")
        expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")


def test_the_answer_stays_when_the_explanation_fails(visit):
    class Unexplainable(WordScorer):
        def inspect(self, pair, settings):
            raise NotImplementedError

    with serving(Unexplainable(uses_photos=False, uses_premise=False)) as client:
        page = visit(client)
        assert page.locator("textarea, input").count() == 1
        page.get_by_label("Hypothesis").fill("not so")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("There is no explanation.")
        expect(page.locator("#answer h2")).to_have_text("contradiction")


@pytest.mark.slow
def test_the_api_documentation_sends_its_example_with_no_other_host(client, visit):
    page = visit(client, "/docs")
    page.locator(".opblock-summary-control", has_text="nli:predict").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"label": "neutral"')
