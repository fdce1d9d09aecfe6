import itertools
import json

import numpy as np
import pytest
from scipy.special import softmax

from keras_nli import UserError, verify
from keras_nli.console import recording
from keras_nli.inference.predictor import Predictor
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.verification.small_talk import PROBES
from keras_nli.verification.thresholds import fit_threshold
from keras_nli.verification.words import word_overlap
from tests.inference.fakes import THREE, TWO, fake_model

DOCUMENT = "  The café 😀 opened in 1932. Rain fell. The bridge does carry eight lanes of traffic."
TRUE, UNRELATED = "The bridge does carry eight lanes.", "Penguins eat squid."
DENIED = "The bridge does not carry eight lanes."


def check(claims, labels=THREE, **options):
    return verify(fake_model(labels)[0], claims, **{"document": DOCUMENT} | options)


def write_claims(path, rows):
    lines = (json.dumps({"document": DOCUMENT, "claim": c, "label": label}) for c, label in rows)
    path.write_text("\n".join(lines))
    return path


def model_that_entails(is_entailed):
    class RuleScorer(Scorer):
        labels = TWO

        def score(self, pairs, batch_size):
            logits = np.array([[5.0 if is_entailed(pair) else -5.0, 0] for pair in pairs])
            return Scores(softmax(logits, axis=1), logits)

    return Predictor(RuleScorer())


@pytest.mark.parametrize(("labels", "denial"), [(THREE, "contradicted"), (TWO, "unsupported")])
def test_each_sentence_gets_a_verdict_and_the_weakest_decides(labels, denial):
    result = check(f"Hello! {TRUE} {UNRELATED}\n\n---\n{DENIED}", labels)
    verdicts = [(sentence.text, sentence.verdict) for sentence in result.sentences]
    assert verdicts == [(TRUE, "supported"), (UNRELATED, "unsupported"), (DENIED, denial)]
    assert (result.supported, result.checked, result.skipped) == (False, 3, ["Hello!"])
    assert result.supported_share == 1 / 3
    assert result.score == min(sentence.score for sentence in result.sentences)
    assert check(TRUE, labels).supported


def test_overlap_weighs_numbers_and_names_and_ignores_case_accents_and_endings():
    # Of the words' weights 1, 1, 2 and 3, the last is missing. So are two of the three bigrams.
    overlap = word_overlap("Cafés opened, Paris 1932", "the CAFES opener in Paris in 1933")
    assert overlap == pytest.approx(0.75 * 4 / 7 + 0.25 * 1 / 3)


def test_a_sentence_on_another_subject_is_not_called_contradicted():
    assert check("Penguins will not eat squid.").sentences[0].verdict == "unsupported"


def test_a_pronoun_is_judged_with_its_antecedent_unless_that_fails_too():
    model = model_that_entails(
        lambda pair: "1950" not in pair.hypothesis and ". It" not in pair.hypothesis
    )
    lanes = "It does carry eight lanes."
    _, second = verify(model, f"The café opened in 1932. {lanes}", document=DOCUMENT).sentences
    assert (second.verdict, second.read_as) == ("unsupported", f"The café opened in 1932. {lanes}")
    _, second = verify(model, f"The café opened in 1950. {lanes}", document=DOCUMENT).sentences
    assert (second.verdict, second.read_as) == ("supported", None)


def test_the_model_finds_small_talk_in_other_words_clause_by_clause():
    model = model_that_entails(lambda pair: pair.hypothesis == PROBES[0] and "Hej" in pair.premise)
    result = verify(model, "Hej hej. Hej, barn reser gratis. Hej 1950.", document=DOCUMENT)
    assert (result.skipped, result.checked) == (["Hej hej."], 2)


def test_a_short_heading_counts_only_if_it_is_contradicted():
    assert check(f"# Local wildlife\n{TRUE}").skipped == ["Local wildlife"]
    assert check(f"# Bridge not\n{TRUE}").sentences[0].verdict == "contradicted"


def test_a_blank_claim_or_document_keeps_its_row_and_is_not_supported():
    results = check(["", TRUE, TRUE, TRUE], document=[DOCUMENT, " ", [], DOCUMENT], threshold=0)
    assert [(r.id, r.supported, r.supported_share) for r in results] == [
        ("1", False, None),
        ("2", False, 0),
        ("3", False, 0),
        ("4", True, 1),
    ]


def test_a_list_is_the_passages_of_one_claim_or_the_documents_of_several():
    [sentence] = check("Rain fell.", document=["Owls hunt.", "Rain fell."]).sentences
    assert [passage.source for passage in sentence.evidence] == ["passage 1", "passage 2"]
    results = check(["Rain fell."] * 2, document=[["Owls hunt.", "Rain fell."], "Owls hunt."])
    assert [result.supported for result in results] == [True, False]


def test_each_claim_may_have_its_question():
    results = check(["1932."] * 2, question=["The café opened in?", "The zoo opened in?"])
    assert [result.sentences[0].read_as for result in results] == [
        "The café opened in? 1932.",
        "The zoo opened in? 1932.",
    ]


def test_an_endless_input_is_streamed_in_order():
    results = itertools.islice(check(itertools.cycle([TRUE, UNRELATED])), 100)
    assert [result.supported for result in results] == [True, False] * 50


def test_a_labelled_file_is_scored_beside_its_baselines(tmp_path):
    rows = [
        (TRUE, 1),
        ("I don't know.", "Supported"),
        (DENIED, False),
        (UNRELATED, "yes"),
        (TRUE, None),
    ]
    results = check(write_claims(tmp_path / "claims.jsonl", rows), document=None)
    with recording() as notices:
        checked = list(results)
    assert [result.supported for result in checked] == [True, False, False, False, True]
    expected = {"claims": 5, "failed": 2, "unchecked": 1, "passed_share": 0.6, "count": 4}
    assert results.metrics.items() >= (expected | {"accuracy": 0.75, "majority": 0.75}).items()
    assert results.metrics["balanced_accuracy"] == pytest.approx((2 / 3 + 1) / 2)
    assert "accuracy 75.0% on 4 labelled claims" in notices[1]
    assert "Word overlap alone scores 66.7%." in notices[2]
    passage = checked[0].sentences[0].evidence[-1]
    assert DOCUMENT[passage.start : passage.end] == passage.text


def test_an_unknown_label_withholds_the_score_until_it_is_mapped(tmp_path):
    path = write_claims(tmp_path / "claims.jsonl", [(TRUE, 2), (DENIED, 0)])
    with recording() as notices:
        list(check(path, document=None))
        list(check(path, document=None, label_map={2: "supported"}))
    assert "no score, because in line 1 the label '2'" in notices[0]
    assert "accuracy 100.0% on 2" in notices[1]


def test_the_threshold_is_fitted_on_labelled_rows(tmp_path):
    model, loose = fake_model()[0], "The bridge does carry eight wide lanes."
    path = write_claims(tmp_path / "fit.jsonl", [(TRUE, 1), (loose, 1), (UNRELATED, 0)])
    threshold = fit_threshold(model, path)
    assert check(UNRELATED).score < threshold < check(loose).score
    assert (check(loose).supported, check(loose, threshold=threshold).supported) == (False, True)
    with pytest.raises(UserError, match=r"both 1 \(supported\) and 0"):
        fit_threshold(model, [(DOCUMENT, TRUE, 1)])


def test_the_report_opens_with_the_failures_and_keeps_text_as_text(tmp_path):
    markup = '<img src="x" onerror="alert(1)">'
    path = tmp_path / "new" / "report.html"
    claims = [TRUE, f"See {markup} here.", DENIED, "Hello!"]
    list(check(claims, document=f"{DOCUMENT} See {markup} **here**.", report=path))
    page = path.read_text(encoding="utf-8")
    places = [page.index(f"Claim <bdi>{number}</bdi>") for number in (3, 4, 1)]
    assert places == sorted(places)
    assert "<mark>The bridge does carry eight lanes of traffic.</mark>" in page
    assert "<mark>See &lt;img" in page
    assert "<img" not in page
    assert "**" not in page


def test_the_report_cannot_become_evidence_for_its_own_claims(tmp_path):
    (tmp_path / "bridge.txt").write_text(DOCUMENT)
    with pytest.raises(UserError, match="is inside"):
        check(TRUE, document=tmp_path, report=tmp_path / "checked.html")


def test_the_report_is_not_written_over_a_document(tmp_path):
    (page := tmp_path / "page.html").write_text(DOCUMENT)
    with pytest.raises(UserError, match="would overwrite"):
        check(TRUE, document=page, report=page)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"document": None}, "document"),
        ({"document": []}, "only 0 documents"),
        ({"document": [None]}, "Document 1 must be text"),
        ({"document": b"bytes"}, "must be a string"),
        ({"document": "a" * 20_000_001}, "too long"),
        ({"claims": ["\ud800"]}, "Unicode"),
        ({"question": [3]}, "Question 1 must be text"),
        ({"threshold": 55}, "from 0 to 1"),
        ({"language": "xx"}, "a code such as en"),
        ({"report": "notes.txt"}, "named .html"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        list(check(**{"claims": [TRUE]} | arguments))


def test_a_long_sentence_that_fails_is_read_again_with_its_closest_passage():
    copied = "Bake the loaf for forty minutes in a hot oven until the crust is brown."
    model = model_that_entails(lambda pair: "Fry" not in pair.premise)
    answer = " ".join([copied] * 4)
    assert verify(model, answer, document=f"Fry it for two minutes. {copied}").supported
    assert not verify(model, answer, document=f"{copied[:-1]}, or Fry it. Serve.").supported
