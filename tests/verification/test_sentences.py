import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli.verification.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "joint", "sentences"),
    [
        ("en", " ", ["Dr. Lee paid $3.50 for it.", "Was it 😀 worth it?", "No."]),
        ("de", " ", ["Er kam am 3. Mai bzw. Juni mit dem Zug.", "Dann ging er."]),
        ("zh", "", ["大桥于1932年开通。", "它有八条车道！"]),
        ("hi", " ", ["पुल खुल गया।", "यह लंबा है।"]),
        ("en", "\n", ["# Costs", "- rent is due", "- tax is paid"]),
        (
            "en",
            " ",
            ["This sentence was wrapped for display, and so it goes on in\nLondon.", "End."],
        ),
    ],
)
def test_sentences_are_split(language, joint, sentences):
    assert [
        part.text for part in split_sentences(joint.join(sentences), language, 400)
    ] == sentences


@settings(max_examples=60, deadline=None, database=None)
@given(st.text("aB .?\"'()\r\n。字é😀", max_size=60), st.sampled_from([1, 100]))
def test_offsets_are_exact_and_no_text_is_lost(piece, repeats):
    text = piece * repeats
    parts = split_sentences(text, "en", 40)
    assert all(text[part.start : part.end] == part.text for part in parts)
    assert all(len(part.text.encode()) <= 40 for part in parts)
    assert "".join("".join(part.text for part in parts).split()) == "".join(text.split())
