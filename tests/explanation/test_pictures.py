"""Pictures of made-up model outputs, whose right appearance is known."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from keras_nli.data.pair import Pair
from keras_nli.explanation import overlays, tensorboard_images
from keras_nli.explanation.attention import attention_shades
from keras_nli.explanation.direction import left_to_right
from keras_nli.explanation.figure import draw_cases
from keras_nli.explanation.occlusion import Case
from keras_nli.explanation.page import render_cases
from keras_nli.explanation.sections import answer_line
from keras_nli.inference.inspection import Inspection, Sample
from keras_nli.pages.plotting import render

LABELS = ["yes", "no"]


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (48, 32), "yellow").save(path := tmp_path / "photo.png")
    return path


def sample_of(premise, hypothesis, photo, level="", **given):
    """A sample with even attention over 1 + 8x8 regions, unless `given` has other outputs."""
    words = {"premise": premise.split(), "hypothesis": hypothesis.split()}
    outputs = {"probabilities": np.array([0.25, 0.75])}
    for side, tokens in words.items():
        if tokens:
            outputs[f"{level}{side}_regions"] = np.full((len(tokens), 65), 1 / 65)
            outputs[f"{level}{side}_match"] = np.linspace(-0.2, 0.5, len(tokens))
    inspection = Inspection(words, dict(words), outputs | given, photo)
    return Sample(Pair(premise, hypothesis, label="yes"), LABELS, inspection)


def case_of(sample):
    inspection = sample.inspection
    support = {side: [0.0] * len(words) for side, words in inspection.words.items()}
    return Case(
        replace(sample.pair, image=inspection.photo),
        sample.probabilities,
        {"": inspection},
        inspection.words,
        support,
        None,
    )


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.fixture
def card_texts(monkeypatch):
    monkeypatch.setattr(tensorboard_images, "pixels", lambda figure, dpi: render(figure, "svg"))
    return lambda sample: {
        tag: texts_of(svg) for tag, svg in tensorboard_images.draw_cards(sample, "pair").items()
    }


def colourfulness(picture):
    return np.ptp(np.asarray(picture).astype(int), axis=-1)


def test_the_scale_is_fixed_by_an_even_share():
    weights = np.array([0.5, 0.1, 0.05, 0.01] + [0.34 / 16] * 16)
    assert attention_shades(weights)[:4] == pytest.approx([0.9, 0.5, 0, 0])


def test_only_attention_has_colour_and_near_even_attention_is_faint(photo):
    plain = overlays.load_square(photo, 64)
    assert colourfulness(overlays.overlay(plain, np.full(49, 1 / 49))).max() == 0
    assert colourfulness(overlays.overlay(plain, np.linspace(0.95, 1.05, 49) / 49)).max() < 12


@pytest.mark.parametrize("class_tokens", [0, 1])
def test_a_region_is_coloured_in_its_place(photo, class_tokens):
    weights = np.zeros(class_tokens + 64)
    weights[class_tokens + 2 * 8 + 5] = 1
    colour = colourfulness(overlays.overlay(overlays.load_square(photo, 64), weights))
    row, column = np.unravel_index(colour.argmax(), colour.shape)
    assert (row // 8, column // 8) == (2, 5)
    assert colour.max() > 150


def test_a_card_has_the_sentences_the_answer_and_content_words_alone(photo, card_texts):
    texts = card_texts(sample_of("A cat sits .", "The dog is on a bed .", photo))
    assert list(texts) == ["co_attention/pair", "match/pair"]
    shown = set(texts["co_attention/pair"])
    assert shown >= {"A cat sits .", "The dog is on a bed .", "no (75%), but gold is yes"}
    assert shown >= {"bed", "match 0.38", "dog", "match -0.08", "sits"}
    assert not shown & {"The", "is", "on", "a", "."}


def test_a_word_of_both_sentences_is_drawn_once(photo):
    sample = sample_of("A brown dog", "A Dog", photo)
    words = overlays.choose_words(sample.pair, sample.inspection, level="", count=3)
    assert [(each.word, each.side) for each in words] == [
        ("Dog", "hypothesis"),
        ("brown", "premise"),
    ]


def test_any_level_is_drawn_under_its_own_name(photo, card_texts):
    fine = {"fine_hypothesis_regions": np.full((1, 4), 0.25)}
    texts = card_texts(sample_of("", "dog", photo, level="coarse_", **fine))
    assert "(coarse)" in "".join(texts["co_attention/pair"])
    assert "(fine)" in "".join(texts["co_attention/pair/fine"])


def test_match_scores_are_for_plain_words_beside_an_alignment_of_marked_ones(photo, card_texts):
    sample = sample_of("A cat", "A brown dog", photo, hypothesis_alignment=np.full((5, 4), 0.25))
    for side, words in sample.inspection.words.items():
        sample.inspection.tokens[side] = ["<s>", *words, "</s>"]
    texts = card_texts(sample)
    shown = texts["co_attention/pair"]
    assert shown[shown.index("dog") + 2] == "match 0.50"
    assert ("<s>" in texts["alignment/pair"], "<s>" in texts["match/pair"]) == (True, False)
    assert "dog<small>0.50" in render_cases("run", [case_of(sample)])


def test_nothing_is_said_of_a_photo_that_is_missing(card_texts):
    assert card_texts(sample_of("A cat", "A dog", photo=None)) == {}


def test_nothing_is_said_of_a_premise_that_the_run_lacks(photo, card_texts):
    sample = sample_of("", "A brown dog", photo)
    page = render_cases("run", [case_of(sample)]).partition("<main>")[2]
    figure = texts_of(draw_cases([case_of(sample)], "svg"))
    for text in (page, " ".join(figure), str(card_texts(sample))):
        assert "match 0.50" in text
        assert "premise" not in text.lower()


@pytest.mark.parametrize("word", ["Wm" * 40, "wombat", "帐篷", "\x1b"], ids=ascii)
def test_long_sentences_stay_inside_tensorboards_card(photo, word):
    sentence = " ".join([word] * 70)
    sample = sample_of(sentence, sentence, photo, premise_alignment=np.eye(70))
    for pixels in tensorboard_images.draw_cards(sample, "pair").values():
        assert pixels.shape == (2 * tensorboard_images.HEIGHT, 2 * tensorboard_images.WIDTH, 3)
        edges = [pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]
        assert min(edge.min() for edge in edges) > 250


HEBREW = "הכלב רץ אל New York ."


@pytest.mark.parametrize(
    ("sentence", "from_the_left"),
    [
        ("[CLS] كلب يجري [SEP]", "[SEP] يجري كلب [CLS]"),
        (HEBREW, ". New York אל רץ הכלב"),
        ("She always said שלום , עולם .", "She always said עולם , שלום ."),
        ("1 + 2", "1 + 2"),
    ],
    ids=["arabic", "english inside", "hebrew inside", "no letters"],
)
def test_tokens_stand_in_their_scripts_order(sentence, from_the_left):
    tokens = sentence.split()
    assert [tokens[i] for i in left_to_right(tokens)] == from_the_left.split()


def test_a_picture_runs_right_to_left():
    svg = ElementTree.fromstring(draw_cases([case_of(sample_of("", HEBREW, None))], "svg"))
    x = {text.text: float(text.get("x", 0)) for text in svg.findall(".//{*}text")}
    assert sorted(HEBREW.split(), key=x.get) == [".", "New", "York", "אל", "רץ", "הכלב"]


def test_long_class_names_that_begin_alike_are_written_whole(photo):
    names = [f"search for a {thing}" for thing in ("film", "song", "book", "game", "map", "shop")]
    case = case_of(sample_of("a b", "c d", photo))
    case = replace(case, probabilities=dict.fromkeys(names, 1 / 6), inspections={})
    assert " ".join(names) in " ".join(texts_of(draw_cases([case], "svg")))


@pytest.mark.parametrize(
    ("answer", "gold", "verdict"),
    [
        ("neutral", "not_entailment", "correct"),
        ("entailment", "supported", "correct"),
        ("entailment", "not_entailment", "but gold is not_entailment"),
        ("neutral", "contradiction", "but gold is contradiction"),
    ],
)
def test_an_answer_is_judged_as_evaluate_judges_it(answer, gold, verdict):
    assert answer_line(Pair("a", "b", label=gold), {answer: 1.0}) == f"{answer} (100%), {verdict}"
