import itertools
import json

import numpy as np
import pytest

from keras_nli import UserError, verify
from keras_nli.console import recording
from keras_nli.verification.claim_scores import best_threshold, roc_auc
from keras_nli.verification.retrieval import MAX_EVIDENCE_BYTES
from keras_nli.verification.support import support_score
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


@pytest.mark.parametrize(("labels", "denial"), [(THREE, "contradicted"), (TWO, "unsupported")])
def test_each_sentence_gets_a_verdict_and_the_weakest_decides(labels, denial):
    result = check(f"{TRUE} {UNRELATED}\n---\n{DENIED}", labels)
    verdicts = [(sentence.text, sentence.verdict) for sentence in result.sentences]
    assert verdicts == [(TRUE, "supported"), (UNRELATED, "unsupported"), (DENIED, denial)]
    assert not result.supported
    assert result.score == min(sentence.score for sentence in result.sentences)
    assert check(TRUE, labels).supported


@pytest.mark.parametrize(
    ("probability", "overlap", "score"),
    [
        (8 / 9, 0.9, (2 / 3 + 0.9) / 2),
        (1 / 9, 0.5, (1 / 3 + 0.5) / 2),
        (0.1, 1, 0.55),
        (0.96, 0, 0.64),
    ],
)
def test_wording_moves_the_score_only_within_the_models_bounds(probability, overlap, score):
    logits = np.log([(1 - probability) / 2, probability, (1 - probability) / 2])
    assert support_score(logits, 1, overlap) == pytest.approx(score)


def test_overlap_weighs_numbers_and_names_and_ignores_case_accents_and_endings():
    # Of the words' weights 1, 1, 2 and 3, the last is missing. So are two of the three bigrams.
    overlap = word_overlap("Cafés opened, Paris 1932", ["the CAFES opener", "in Paris in 1933"])
    assert overlap == pytest.approx(0.75 * 4 / 7 + 0.25 * 1 / 3)


def test_a_sentence_on_another_subject_is_not_called_contradicted():
    assert check("Penguins will not eat squid.").sentences[0].verdict == "unsupported"


@pytest.mark.parametrize("length", [10, 3000])
def test_evidence_is_found_anywhere_and_the_model_reads_no_more_of_a_long_document(length):
    filler = "".join(f"The river rose {n} times under the bridge. " for n in range(length))
    document = f"{filler}Zoë Marsh built the bridge. {filler}It cost nine million."
    model, pairs = fake_model()
    result = verify(model, "Zoë Marsh built the bridge, it cost nine million.", document=document)
    evidence = result.as_dict()["sentences"][0]["evidence"]
    assert result.supported
    assert {"Zoë Marsh built the bridge.", "It cost nine million."} <= {e["text"] for e in evidence}
    assert all(document[e["start"] : e["end"]] == e["text"] for e in evidence)
    assert len(pairs) == 1
    assert len(pairs[0].premise.encode()) < MAX_EVIDENCE_BYTES + 10


def test_evidence_is_found_in_a_script_without_spaces():
    document = "今天下雨了。" * 300 + "大桥有八条车道。" + "他们回家了。" * 300
    [sentence] = check("桥上有八条车道。", document=document, language="zh").sentences
    assert "大桥有八条车道。" in [passage.text for passage in sentence.evidence]


def test_a_blank_claim_or_document_keeps_its_row_and_is_not_supported():
    results = check(["", TRUE, TRUE], document=[DOCUMENT, " ", DOCUMENT], threshold=0)
    assert [(r.id, r.supported) for r in results] == [("1", False), ("2", False), ("3", True)]


def test_an_endless_input_is_streamed_in_order():
    results = itertools.islice(check(itertools.cycle([TRUE, UNRELATED])), 100)
    assert [result.supported for result in results] == [True, False] * 50


def test_a_labelled_file_is_scored_beside_its_baselines(tmp_path):
    shuffled = "Lanes carry the traffic."  # The fake accepts it, and its wording is far off.
    rows = [(TRUE, 1), (shuffled, "Supported"), (DENIED, False), (UNRELATED, "yes"), (TRUE, None)]
    path = write_claims(tmp_path / "claims.jsonl", rows)
    with recording() as notices:
        results = list(check(path, document=None))
    assert [result.supported for result in results] == [True, True, False, False, True]
    assert "accuracy 75.0% on 4 labelled claims" in notices[0]
    assert "commoner answer scores 75.0%" in notices[0]
    assert "ROC AUC 66.7%. Word overlap alone scores 33.3%." in notices[1]
    passage = results[0].sentences[0].evidence[-1]
    assert DOCUMENT[passage.start : passage.end] == passage.text


def test_an_unknown_label_withholds_the_score_until_it_is_mapped(tmp_path):
    path = write_claims(tmp_path / "claims.jsonl", [(TRUE, 2), (DENIED, 0)])
    with recording() as notices:
        list(check(path, document=None))
        list(check(path, document=None, label_map={2: "supported"}))
    assert "no score, because the label '2' in line 1" in notices[0]
    assert "accuracy 100.0% on 2" in notices[1]


def test_the_threshold_is_fitted_on_labelled_rows(tmp_path):
    loose = "The bridge does carry eight wide lanes."
    path = write_claims(tmp_path / "fit.jsonl", [(TRUE, 1), (loose, 1), (UNRELATED, 0)])
    result = check(loose, threshold=path)
    assert (check(loose).supported, result.supported) == (False, True)
    assert check(UNRELATED).score < result.threshold < result.score
    with pytest.raises(UserError, match=r"both 1 \(supported\) and 0"):
        check(loose, threshold=write_claims(path, [(TRUE, 1)]))


def test_the_metrics_match_their_definitions():
    random = np.random.default_rng(0)
    gold = random.random(80) < 0.3
    scores = np.round((random.random(80) + 0.3 * gold) / 1.3, 1)
    differences = scores[gold][:, None] - scores[~gold]
    assert roc_auc(gold, scores) == pytest.approx((np.sign(differences).mean() + 1) / 2)

    def balanced(threshold):
        return ((scores[gold] >= threshold).mean() + (scores[~gold] < threshold).mean()) / 2

    threshold, accuracy = best_threshold(gold, scores)
    assert accuracy == pytest.approx(balanced(threshold))
    assert accuracy == pytest.approx(max(map(balanced, scores)))


def test_the_report_highlights_evidence_and_keeps_text_as_text(tmp_path):
    markup = '<img src="x" onerror="alert(1)">'
    path = tmp_path / "new" / "report.html"
    check(f"{TRUE} See {markup} here.", document=f"{DOCUMENT} See {markup} here.", report=path)
    page = path.read_text(encoding="utf-8")
    assert "<mark>The bridge does carry eight lanes of traffic.</mark>" in page
    assert "<mark>See &lt;img" in page
    assert "<img" not in page
    assert "default-src 'none'" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"document": None}, "Give the document"),
        ({"document": []}, "only 0 documents"),
        ({"document": b"bytes"}, "must be a string"),
        ({"claims": ["\ud800"]}, "not valid Unicode"),
        ({"threshold": 55}, "from 0 to 1"),
        ({"language": "English"}, "a code such as en"),
        ({"report": "notes.txt"}, "named .html"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        list(check(**{"claims": [TRUE]} | arguments))


@pytest.mark.parametrize(("content", "message"), [("%PDF-1.7", "not plain text"), ("\n", "empty")])
def test_a_document_that_is_not_text_is_refused(content, message, tmp_path):
    (path := tmp_path / "document").write_text(content)
    with pytest.raises(UserError, match=message):
        check(TRUE, document=path)
