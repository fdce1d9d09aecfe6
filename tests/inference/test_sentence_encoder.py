import json

import numpy as np
import pytest

from keras_nli import UserError
from keras_nli.inference.sentence_encoder import SentenceEncoder
from keras_nli.storage import hub
from tests import toy
from tests.encoders import tiny

# Written by tools/record_classification.py.
RECORDED = json.loads((toy.ROOT / "tests" / "classification" / "recorded.json").read_text())


def with_pooling(source, folder, settings, modules=("Transformer", "Pooling"), prompt=""):
    """A copy of an encoder, with the files that Sentence Transformers saves beside it."""
    (folder / "Pooling").mkdir(parents=True)
    for name in hub.FILES:
        (folder / name).symlink_to(hub.locate(str(source), name))
    listed = [{"type": f"sentence_transformers.models.{name}", "path": name} for name in modules]
    for name, content in {
        "modules.json": listed,
        "Pooling/config.json": settings,
        "sentence_bert_config.json": {"max_seq_length": 256},
        "config_sentence_transformers.json": {
            "prompts": {"query": prompt, "document": "passage: "},
            "default_prompt_name": "query",
        },
    }.items():
        (folder / name).write_text(json.dumps(content))
    return str(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", RECORDED["vectors"], ids=lambda case: f"{case['pooling']} {case['prompt']}"
)
def test_vectors_are_those_of_sentence_transformers(case, tmp_path):
    source = f"hf://{case['model']}"
    if case["pooling"] != "mean" or case["prompt"]:
        settings = {"pooling_mode": case["pooling"], "include_prompt": case["include_prompt"]}
        source = with_pooling(source, tmp_path, settings, prompt=case["prompt"])
    vectors = SentenceEncoder(source).encode([text * times for text, times in RECORDED["texts"]])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors[:, :8], case["starts"], atol=1e-5)


def test_the_pooling_is_read_in_either_spelling(encoder, tmp_path):
    def vector(name, settings):
        return SentenceEncoder(with_pooling(encoder, tmp_path / name, settings), "keras").encode(
            ["a cafe"]
        )

    plain = SentenceEncoder(str(encoder), "keras").encode(["a cafe"])
    flagged = vector("a", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False})
    np.testing.assert_array_equal(flagged, vector("b", {"pooling_mode": "cls"}))
    np.testing.assert_array_equal(plain, vector("c", {"pooling_mode_mean_tokens": True}))
    assert not np.allclose(flagged, plain)
    assert not np.allclose(vector("d", {"pooling_mode_max_tokens": True}), plain)


def test_a_text_alone_has_the_same_vector_as_among_others(encoder):
    texts = ["a cafe .", "", "b c d e lives", "x y z", "a " * 100]
    encode = SentenceEncoder(str(encoder)).encode
    np.testing.assert_allclose(encode(texts), [encode([text])[0] for text in texts], atol=1e-5)


def test_an_encoder_that_would_give_other_vectors_is_refused(encoder, tmp_path):
    with pytest.raises(UserError, match="the pooling lasttoken"):
        SentenceEncoder(with_pooling(encoder, tmp_path / "b", {"pooling_mode_lasttoken": True}))
    with pytest.raises(UserError, match="the modules Transformer, Pooling, Dense"):
        modules = ["Transformer", "Pooling", "Dense"]
        SentenceEncoder(with_pooling(encoder, tmp_path / "c", {}, modules))


def test_the_default_prompt_goes_before_every_text_of_any_family(tmp_path):
    source = tiny.write_encoder(tmp_path / "encoder", "modernbert")
    prompted = with_pooling(source, tmp_path / "prompted", {}, prompt="a dog ")
    expected = SentenceEncoder(str(source), "keras").encode(["a dog runs"])
    assert SentenceEncoder(prompted).encode(["runs"]) == pytest.approx(expected, abs=1e-5)
