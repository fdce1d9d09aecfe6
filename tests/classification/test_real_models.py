"""Runs `classify` on a small trained model. The texts are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

import keras_nli

pytestmark = pytest.mark.slow

# Written by tools/record_classification.py.
PIPELINE = json.loads(Path(__file__).with_name("recorded.json").read_text())["zero_shot"]

TOPICS = ["sport", "business", "cooking", "weather", "music", "medicine"]
NEWS = [
    ("The goalkeeper saved a penalty in the last minute of the match.", "sport"),
    ("She won the tennis final in straight sets.", "sport"),
    ("The company's profits doubled, and its shares rose.", "business"),
    ("Two airlines agreed to merge, pending a vote of their investors.", "business"),
    ("Fry the onions in butter, then add the rice and the stock.", "cooking"),
    ("Knead the dough and bake it for forty minutes.", "cooking"),
    ("Heavy rain and strong winds are expected tonight.", "weather"),
    ("Tomorrow will be cold and foggy, with snow on the hills.", "weather"),
    ("The band's new album has twelve songs.", "music"),
    ("The orchestra played two symphonies and a violin concerto.", "music"),
    ("The doctor prescribed antibiotics for the infection.", "medicine"),
    ("The new drug lowered the patients' blood pressure.", "medicine"),
]
# A football match, falling shares, and a recipe for soup.
THAI = ["ทีมฟุตบอลชนะการแข่งขันเมื่อวานนี้", "ราคาหุ้นของบริษัทลดลงอย่างมาก", "ต้มน้ำซุปแล้วใส่ไก่กับผัก"]
MULTILINGUAL = "hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture(scope="module")
def model():
    return keras_nli.load(f"hf://{PIPELINE['model']}")


@pytest.mark.parametrize("mode", ["one_label", "multi_label"])
def test_the_scores_are_those_of_transformers_pipeline(model, mode):
    results = keras_nli.classify(
        model, PIPELINE["texts"], PIPELINE["classes"], multi_label=mode == "multi_label"
    )
    expected = [pytest.approx(scores, abs=1e-4) for scores in PIPELINE[mode]]
    assert [result.scores for result in results] == expected


@pytest.mark.parametrize("shortlist", [None, 2])
def test_plain_texts_get_their_topics(model, shortlist):
    template = "This text is about {}."
    results = keras_nli.classify(model, NEWS, TOPICS, template=template, shortlist=shortlist)
    for result in results:
        assert sum(score is not None for score in result.scores.values()) == (shortlist or 6)
    assert results.metrics["count"] == 12
    assert results.metrics["accuracy"] >= 10 / 12
    assert results.metrics.get("left_out", 0) == 0


def test_thai_is_shortlisted_only_by_an_encoder_that_reads_it(model):
    def classify(**options):
        return list(keras_nli.classify(model, THAI, TOPICS[:3], **options))

    assert classify(shortlist=1) == classify()
    shortlisted = classify(shortlist=1, shortlist_encoder=MULTILINGUAL)
    assert [result.label for result in shortlisted] == TOPICS[:3]
    assert all(list(result.scores.values())[1:] == [None, None] for result in shortlisted)
