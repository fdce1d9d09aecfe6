import pytest
from PIL import Image

import keras_nli
from keras_nli import UserError
from tests.inference.fakes import THREE, TWO, WordScorer, fake_model


def claims(folder, yes, no, header="document,claim,label"):
    path = folder / "claims.csv"
    path.write_text(f"{header}\nIt rained.,It rained.,{yes}\nIt rained.,It did not.,{no}\n")
    return path


class Renamed(WordScorer):
    """Its two classes are named as a run's that was trained on claims."""

    def _logits(self, pair):
        return WordScorer(TWO)._logits(pair)


@pytest.mark.parametrize("labels", [("1", "0"), ("Supported", "unsupported"), ("true", "false")])
@pytest.mark.parametrize("header", ["document,claim,label", "article,summary,supported"])
@pytest.mark.parametrize(
    "scorer", [WordScorer(THREE), WordScorer(TWO), Renamed(["supported", "unsupported"])]
)
def test_claims_are_labelled_as_for_verify(tmp_path, labels, header, scorer):
    file = claims(tmp_path, *labels, header)
    assert keras_nli.evaluate(keras_nli.Predictor(scorer), {"x": file})["x"]["accuracy"] == 1


def test_rte_keeps_its_own_order(tmp_path):
    file = claims(tmp_path, 0, 1, "sentence1,sentence2,label")
    assert keras_nli.evaluate(fake_model()[0], {"x": file})["x"]["accuracy"] == 1


def test_a_report_never_replaces_an_input(tmp_path):
    file = claims(tmp_path, 1, 0).rename(tmp_path / "claims.html")
    content = file.read_bytes()
    (tmp_path / "link.html").symlink_to(file)
    for report in (file, tmp_path / "link.html"):
        with pytest.raises(UserError, match=r"claims\.html"):
            keras_nli.evaluate(fake_model()[0], file, report=report)
    assert file.read_bytes() == content


def with_photos(folder, inputs):
    scorer = WordScorer(TWO)
    scorer.inputs = inputs
    Image.new("RGB", (4, 4)).save(folder / "here.png")
    row = {"premise": "A dog.", "hypothesis": "A cat.", "label": "entailment"}
    return keras_nli.Predictor(scorer), [row | {"image": x} for x in ("here.png", "gone.png", None)]


def test_a_pair_scored_without_its_photo_is_marked(tmp_path):
    model, rows = with_photos(tmp_path, ("premise", "hypothesis", "image"))
    figures = keras_nli.evaluate(model, rows, images=tmp_path, report=tmp_path / "a.html")["pairs"]
    assert (figures["count"], figures["missing_photos"]) == (3, 1)
    assert [pair.get("photo") for pair in figures["mistakes"]] == [None, "missing", None]
    assert "(photo missing)" in (tmp_path / "a.html").read_text()


def test_where_the_photo_is_the_premise_a_pair_without_one_is_not_scored(tmp_path, capsys):
    model, rows = with_photos(tmp_path, ("hypothesis", "image"))
    figures = keras_nli.evaluate(model, rows, images=tmp_path)["pairs"]
    assert (figures["count"], figures["skipped"]) == (1, 2)
    assert "left out 2 of 3 pairs" in capsys.readouterr().err
    with pytest.raises(UserError, match="Every pair of pairs has no photo"):
        keras_nli.evaluate(model, rows[1:], images=tmp_path)
