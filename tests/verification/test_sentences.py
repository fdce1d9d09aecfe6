import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli import UserError
from keras_nli.verification.sentences import clauses, language_code, sentence_spans


def split(text, language="en", max_bytes=400):
    return [text[start:end] for start, end in sentence_spans(text, language, max_bytes)]


@pytest.mark.parametrize(
    ("language", "joint", "sentences"),
    [
        ("en", " ", ["Dr. Lee paid $3.50 for it.", "Was it 😀 worth it?", "No."]),
        ("en", " ", ["We close at 5 p.m. Friday.", "Come by 4 p.m.", "The door is then shut."]),
        ("en", " ", ["Pick seat B\u00a0.", "Then\u2009pay\u3000."]),
        ("deu", " ", ["Er kam am 3. Mai bzw. Juni mit dem Zug.", "Dann ging er."]),
        ("zh", "", ["大桥于1932年开通。", "它有八条车道！"]),
        ("hi", " ", ["पुल खुल गया।", "यह लंबा है।"]),
    ],
)
def test_sentences_are_split(language, joint, sentences):
    assert split(joint.join(sentences), language_code(language)) == sentences


@settings(max_examples=60, deadline=None, database=None, derandomize=True)
@given(st.text("aB .,?\"'()\r\n\u00a0。字é😀", max_size=60), st.sampled_from([1, 100]))
def test_no_text_is_lost(piece, repeats):
    text = piece * repeats
    parts = split(text, max_bytes=40)
    assert all(len(part.encode()) <= 40 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert "".join(clauses(text)) == text


def test_a_language_is_known_by_any_of_its_codes():
    assert [language_code(code) for code in ("deu", "GER", "de-AT", "cmn")] == [*["de"] * 3, "zh"]


@pytest.mark.parametrize("code", ["xx", "English", "", "und", None])
def test_an_unknown_language_is_refused(code):
    with pytest.raises(UserError, match="a code such as en"):
        language_code(code)
