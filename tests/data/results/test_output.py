"""The writer of results, with answers that depend on their block, as a model's last digits do."""

import csv
import json
import os
import pty
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from keras_nli import UserError
from keras_nli.data.results import FORMATS, Job, Output

KEPT, RECORD = Path("out.partial.jsonl"), Path("out.resume")


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


class Work:
    """A hundred rows, in blocks of 1, 2, 4, 8, 16, 16 and so on."""

    def __init__(self, bad_row=None, stop_at=None, stop=KeyboardInterrupt, model="a"):
        self.texts = [f"text {number}" for number in range(1, 101)]
        self.bad_row, self.stop_at, self.stop, self.model = bad_row, stop_at, stop, model
        self.scored, self.shown, self.files = [], [], []

    def __iter__(self):
        for number, text in enumerate(self.texts, 1):
            if number == self.bad_row:
                raise UserError(f"line {number} is bad.")
            yield SimpleNamespace(number=number, cells={"text": text, "Score": "mine"})

    def answer(self, rows):
        if any(row.number == self.stop_at for row in rows):
            raise self.stop()
        self.scored += [row.number for row in rows]
        return [{"id": row.number, "score": 1 / len(rows) + rows[0].number} for row in rows]

    def write(self, name="out", format="csv", resume=False, **options):
        job = Job(
            self,
            self.answer,
            {"score": lambda result: result["score"]},
            depends_on=lambda: {"the model": self.model},
            files=lambda row: self.files,
            block_rows=16,
            each=lambda row, result: self.shown.append((row.number, result["id"])),
        )
        Output(Path(name), format, resume, options).write(job)
        return self


def names():
    return sorted(path.name for path in Path().iterdir())


def interrupt(work=None, **options):
    with pytest.raises((KeyboardInterrupt, UserError)):
        (work or Work(stop_at=50)).write(**options)


def is_as_unbroken(format="csv"):
    Work().write("whole", format)
    assert names() == ["out", "whole"]
    return Path("out").read_bytes() == Path("whole").read_bytes()


@pytest.mark.parametrize("format", FORMATS)
def test_a_resumed_job_scores_the_rest_and_ends_with_the_same_bytes(format, capsys):
    interrupt(format=format)
    assert names() == [KEPT.name, RECORD.name]
    assert [json.loads(line)["id"] for line in KEPT.read_text().splitlines()] == [*range(1, 48)]
    assert f"The first 47 results are kept in {KEPT}" in capsys.readouterr().err
    interrupt(Work(stop_at=70), format=format, resume=True)
    work = Work().write(format=format, resume=True)
    assert work.scored == [*range(64, 101)]
    assert work.shown == [(number, number) for number in range(1, 101)]
    assert is_as_unbroken(format)


@pytest.mark.parametrize(
    ("file", "damage", "first_scored"),
    [
        (KEPT, lambda content: content + b'{"id": 48, "sco', 48),
        (KEPT, lambda content: content[:-9], 32),
        (KEPT, lambda content: content.replace(b'"id": 20', b'"id": 21'), 16),
        (RECORD, lambda content: content[:-9], 32),
    ],
)
def test_a_block_that_is_cut_or_edited_is_scored_again(file, damage, first_scored):
    interrupt()
    file.write_bytes(damage(file.read_bytes()))
    assert Work().write(resume=True).scored[0] == first_scored
    assert is_as_unbroken()


def test_the_rows_before_a_bad_one_are_kept_until_it_is_corrected():
    for resume in (False, True):
        with pytest.raises(UserError, match="line 51 is bad"):
            Work(bad_row=51).write(resume=resume)
        assert len(KEPT.read_text().splitlines()) == 50
    assert Work().write(resume=True).scored[0] == 48
    assert is_as_unbroken()


def test_a_row_that_could_not_be_answered_may_be_corrected_but_a_finished_one_may_not():
    wrong = Work(stop_at=50, stop=UserError)
    wrong.texts[49] = "wrong"
    interrupt(wrong)
    edited = Work()
    edited.texts[3] = "edited"
    with pytest.raises(UserError, match="the input changed"):
        edited.write(resume=True)
    Work().write(resume=True)
    assert is_as_unbroken()


def test_a_changed_job_is_refused_and_the_rows_stay():
    Path("photo").write_text("a dog")
    first, same, later_row, longer, other_model = works = [Work() for _ in range(5)]
    for work in works:
        work.files = [Path("photo")]
    first.stop_at, later_row.texts[90], other_model.model = 50, "edited", "b"
    longer.texts.append("one more")
    interrupt(first)
    kept = KEPT.read_bytes()

    def refused(work, cause, **options):
        with pytest.raises(UserError, match=cause):
            work.write(**{"resume": True} | options)
        assert (work.scored, KEPT.read_bytes()) == ([], kept)

    refused(later_row, "the input changed")
    refused(longer, "the input changed")
    refused(other_model, "the model changed")
    refused(same, "template changed", template="other")
    refused(same, "add --resume", resume=False)
    Path("photo").write_text("a cat")
    refused(same, "the input changed")
    RECORD.unlink()
    refused(same, "out.resume is missing or damaged")
    KEPT.unlink()
    assert len(same.write().scored) == 100


def test_a_second_job_on_the_same_file_is_refused():
    def start_another():
        with pytest.raises(UserError, match="Another job is writing out"):
            Work().write(resume=True)
        return KeyboardInterrupt()

    interrupt(Work(stop_at=50, stop=start_another))
    assert Work().write(resume=True).scored[0] == 48


def test_an_earlier_file_stays_until_the_end_and_lends_its_mode():
    (out := Path("out")).write_text("earlier")
    out.chmod(0o600)
    interrupt()
    assert (out.read_text(), stat.S_IMODE(KEPT.stat().st_mode)) == ("earlier", 0o600)
    Work().write(resume=True)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_a_file_that_a_row_names_is_not_overwritten():
    (work := Work()).files = [Path("out")]
    Path("out").write_text("a document")
    with pytest.raises(UserError, match="would overwrite"):
        work.write()
    assert (names(), Path("out").read_text()) == (["out"], "a document")


def test_results_cannot_join_a_folder_that_is_read():
    Path("documents").mkdir()
    Output(Path("out.csv")).check(["documents", None, "-"])
    with pytest.raises(UserError, match="is inside documents"):
        Output(Path("documents/out.csv")).check(["documents"])


def test_a_result_never_replaces_a_column_of_the_input():
    Work().write()
    first = next(csv.DictReader(Path("out").read_text().splitlines()))
    assert first == {"text": "text 1", "Score": "mine", "new_score": "2.0"}


def test_long_rows_make_short_blocks():
    rows = [SimpleNamespace(cells={"text": "x" * 4_000_000})] * 12
    assert [len(block) for block in Job(rows, list, {}, block_rows=2048).blocks()] == [5, 5, 2]


def test_a_terminal_is_shown_escape_codes_and_a_pipe_gets_them():
    for (reader, writer), expected in [(pty.openpty(), b"\\x1b[2J\\r"), (os.pipe(), b"\x1b[2J\r")]:
        (work := Work()).texts = ["a\x1b[2J\rb"]
        work.write(f"/dev/fd/{writer}")
        os.close(writer)
        shown = b""
        while b"mine" not in shown:
            shown += os.read(reader, 1000)
        os.close(reader)
        assert b"a" + expected + b"b" in shown
    assert names() == []
