import csv
import json
import re
from pathlib import Path

import pytest

from keras_nli.inference.loading import engine_of
from tests import toy
from tests.inference.fakes import WordScorer, fake_model

PASSAGES = ["Owls hunt.", "Rain fell\nall day."]
ASKED, ANSWER = "What was the weather?", "The rain, which was heavy, fell all day."


@pytest.fixture(autouse=True)
def pairs(monkeypatch, tmp_path):
    """The pairs that the fake model scores, which is now the model of any name."""
    model, pairs = fake_model()
    monkeypatch.setattr("keras_nli.inference.loading.load", lambda run, **options: model)
    monkeypatch.setattr(engine_of(model).provenance, "identity", lambda: "fake")
    monkeypatch.chdir(tmp_path)
    Path("rain.txt").write_text("Rain fell. The café opened.", encoding="utf-8")
    Path("claims.txt").write_text("Rain fell.\nPenguins swim.\nThanks!\n")
    return pairs


def verify(arguments):
    return toy.invoke("verify", "run", *arguments.split())


def rows(result, status=0):
    assert result.exit_code == status, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def write_csv(name, *lines):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(lines)


def test_rows_are_printed_and_the_report_is_written():
    first, second, third = rows(verify("claims.txt --document rain.txt --report r.html"))
    assert " ".join(first) == "id supported score checked supported_share sentences skipped"
    assert [row["supported"] for row in (first, second, third)] == [True, False, False]
    passage = {"source": "rain.txt", "start": 0, "end": 10, "text": "Rain fell."}
    assert first["sentences"][0]["evidence"][0] == passage
    assert (third["checked"], third["skipped"]) == (0, ["Thanks!"])
    assert "1 of 3" in Path("r.html").read_text(encoding="utf-8")


def test_every_document_is_read_and_a_markdown_file_is_one_answer():
    Path("owls.txt").write_text("Owls hunt.")
    Path("answer.md").write_text("Rain fell.\nOwls hunt.\n\nPenguins swim, dive, and eat.\n")
    [row] = rows(verify("answer.md --document rain.txt --document owls.txt"))
    assert [each["verdict"] for each in row["sentences"]] == [*["supported"] * 2, "unsupported"]


def test_a_short_claim_is_read_after_its_question(pairs):
    rows(verify("--document rain.txt --question What? --claim Rain."))
    assert pairs[0].hypothesis == "What? Rain."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "ragas.jsonl",
            {
                "user_input": ASKED,
                "retrieved_contexts": PASSAGES,
                "response": ANSWER,
                "reference": "Dry.",
            },
        ),
        ("ragas.json", {"question": [ASKED], "contexts": [PASSAGES], "answer": [ANSWER]}),
        ("ragas.csv", {"user_input": ASKED, "retrieved_contexts": PASSAGES, "response": ANSWER}),
        (
            "deepeval.json",
            [
                {
                    "input": ASKED,
                    "actual_output": ANSWER,
                    "context": ["Dry."],
                    "retrieval_context": PASSAGES,
                }
            ],
        ),
        (
            "deepeval.json",
            [
                {
                    "input": ASKED,
                    "actual_output": ANSWER,
                    "context": PASSAGES,
                    "retrieval_context": None,
                }
            ],
        ),
        (
            "deepeval.csv",
            {"input": ASKED, "actual_output": ANSWER, "retrieval_context": "|".join(PASSAGES)},
        ),
        (
            "run.json",
            {
                "testRunData": {
                    "testCases": [
                        {"input": ASKED, "actualOutput": ANSWER, "retrievalContext": PASSAGES}
                    ],
                    "metricsScores": [{"metric": "Faithfulness"}],
                }
            },
        ),
    ],
)
def test_the_logs_of_ragas_and_deepeval_need_no_options(pairs, name, content):
    if name.endswith(".csv"):
        write_csv(name, content, content.values())
    else:
        Path(name).write_text(json.dumps(content))
    [row] = rows(verify(f"{name} --report r.html"))
    assert (pairs[0].premise, pairs[0].hypothesis) == ("Owls hunt. Rain fell all day.", ANSWER)
    assert [each["source"] for each in row["sentences"][0]["evidence"]] == [
        "passage 1",
        "passage 2",
    ]
    assert ASKED in Path("r.html").read_text(encoding="utf-8")


def test_a_link_is_not_the_document_and_a_reference_is_not_the_claim(pairs):
    header = ["source", "article", "answer", "response"]
    write_csv("log.csv", header, ["https://example.org", "Rain fell.", "It was dry.", "Rain fell."])
    result = verify("log.csv")
    assert (pairs[0].premise, pairs[0].hypothesis) == ("Rain fell.", "Rain fell.")
    assert "from 'article', not 'source'" in result.stderr
    assert "from 'response', not 'answer'" in result.stderr


def test_labels_that_run_against_the_scores_are_refused_with_the_options_that_mend_them():
    header = ["premise", "hypothesis", "label"]
    write_csv("rte.csv", header, ["Owls hunt.", "Owls hunt.", 0], ["Owls hunt.", "Owls swim.", 1])
    command = "--document rain.txt --claim Penguins --fit-threshold rte.csv"
    refused = verify(command)
    assert (refused.exit_code, refused.stdout) == (1, "")
    [advice] = re.findall(r"give (--label-map .*)\.", " ".join(refused.stderr.split()))
    result = verify(f"{command} {advice}")
    assert not rows(result)[0]["supported"]
    assert "Next time, give --threshold" in result.stderr


@pytest.mark.parametrize(("share", "status"), [(0.66, 0), (0.67, 3)])
def test_fail_under_gates_on_the_share_of_claims_that_do_not_fail(share, status):
    assert len(rows(verify(f"claims.txt --document rain.txt --fail-under {share}"), status)) == 3


def test_a_resumed_job_is_scored_reported_and_gated_on_all_its_rows(pairs, monkeypatch):
    claims = [["Penguins swim.", 0], *[["Rain fell.", 1]] * 7]
    write_csv("log.csv", ["claim", "label"], *claims)
    command = "log.csv --document rain.txt --out out.csv --report r.html --fail-under 0.9"
    score = WordScorer.score

    def interrupted(self, asked, batch_size):
        if sum(pair.hypothesis == "Rain fell." for pair in pairs) >= 2:
            raise KeyboardInterrupt
        return score(self, asked, batch_size)

    with monkeypatch.context() as patch:
        patch.setattr(WordScorer, "score", interrupted)
        assert verify(command).exit_code not in (0, 3)
    pairs.clear()
    Path("other.txt").write_text("Snow fell.")
    assert "the documents" in verify(f"{command} --resume --document other.txt").stderr
    result = verify(f"{command} --resume")
    assert (result.exit_code, len(pairs)) == (3, 5)
    assert "accuracy 100.0% on 8" in result.stderr
    assert "1 of 8" in Path("r.html").read_text(encoding="utf-8")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        table = list(csv.DictReader(file))
    assert [row["unsupported_sentences"] for row in table] == ["Penguins swim.", *[""] * 7]
    assert table[0]["label"] == "0"


@pytest.mark.parametrize(
    "arguments",
    [
        "--claim a --document page.html --report page.html",
        "--claim a --document . --report page.html",
        "--claim a --document page.html --out page.html --format jsonl",
        "--claim a --document rain.txt --fit-threshold page.html --report page.html",
    ],
)
def test_no_input_is_overwritten(arguments):
    Path("page.html").write_text("<p>Rain fell.</p>")
    assert "would overwrite" in verify(arguments).stderr
    assert Path("page.html").read_text() == "<p>Rain fell.</p>"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--claim a", "--document and --claim"),
        ("claims.txt", "there is no document column"),
        ("claims.txt --threshold 0.5 --fit-threshold claims.txt", "not both"),
        ("claims.txt --document rain.txt --fail-under 90", "from 0 to 1"),
        ("claims.txt --document rain.txt --language xx", "a code such as"),
        ("claims.txt --document missing.txt", "missing.txt"),
        ("claims.txt --document rain.txt --report a.html --out a.html --format csv", "two files"),
    ],
)
def test_a_mistake_gets_a_plain_message_before_any_work(pairs, arguments, message):
    result = verify(arguments)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert not pairs
