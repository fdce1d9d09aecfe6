"""Photos in every form, scored by a stored photo run."""

import io
import shutil
import tempfile

import pytest
from PIL import Image

import keras_nli
from keras_nli import Pair, UserError
from tests import toy

STORED = toy.ROOT / "tests" / "runs" / "format_1"
SENTENCES = ("The dog runs.", "It is red.")


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    """A folder that holds both the cache and any temporary files."""
    folder = tmp_path_factory.mktemp("disk")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_NLI_CACHE", str(folder / "cache"))
        patch.setattr(tempfile, "tempdir", str(folder))
        yield folder


@pytest.fixture(scope="module")
def predictor(disk):
    return keras_nli.load(STORED / "photo")


def png(color):
    Image.new("RGB", (8, 8), color).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_a_path_bytes_and_a_pillow_image_give_one_answer(predictor, tmp_path):
    # The photo is stored on its side, so a form that lost its orientation would differ.
    photo, exif = Image.new("RGB", (32, 32), "red"), Image.Exif()
    photo.paste("blue", (0, 0, 12, 32))
    exif[0x0112] = 6
    photo.save(path := tmp_path / "photo.png", exif=exif)
    expected = pytest.approx(predictor.predict(*SENTENCES, path).probabilities, abs=1e-6)
    assert predictor.predict(*SENTENCES).probabilities != expected
    with Image.open(path) as opened:
        forms = [path, path.read_bytes(), opened]
        answers = [predictor.predict(*SENTENCES, form) for form in [*forms, str(path)]]
        rows = [{"premise": SENTENCES[0], "hypothesis": SENTENCES[1], "image": x} for x in forms]
        answers += predictor.predict_pairs([*rows, Pair(*SENTENCES, image="photo.png")], tmp_path)
    assert [answer.probabilities for answer in answers] == [expected] * 8


def test_a_bad_photo_costs_its_own_row_only(predictor):
    closed = Image.open(io.BytesIO(png("red")))
    closed.close()
    photos = [png("red"), b"rubbish", closed, 7]
    pairs = [Pair(*SENTENCES, id=str(i), image=photo) for i, photo in enumerate(photos)]
    good, *bad = predictor.predict_pairs(pairs)
    assert (good.error, good.label in toy.LABELS) == (None, True)
    for answer, why in zip(bad, ["not an image", "closed", "not 7"], strict=True):
        assert (answer.label, answer.probabilities) == (None, None)
        assert answer.error.startswith(f"The photo of pair {answer.id}: ")
        assert why in answer.error
    for photo in photos[1:]:
        with pytest.raises(UserError, match="The photo cannot be used"):
            predictor.predict(*SENTENCES, photo)


def test_scoring_leaves_nothing_on_disk(predictor, disk, monkeypatch):
    before = set(disk.rglob("*"))
    pairs = [Pair(*SENTENCES, "entailment", image=png(color)) for color in ("lime", "navy")]
    predictor.predict(*SENTENCES, png("teal"))
    list(predictor.predict_pairs(pairs))
    assert keras_nli.evaluate(predictor, pairs)["pairs"]["photo_coverage"] == 1
    assert set(disk.rglob("*")) == before


@pytest.mark.slow
def test_a_cache_is_written_when_it_is_asked_for(disk, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    sentences = ["--premise", SENTENCES[0], "--hypothesis", SENTENCES[1]]
    toy.invoke(
        "predict", STORED / "photo", *sentences, "--image", STORED / "red.png", "--cache-photos"
    )
    assert len(list(tmp_path.rglob("*.f16"))) == 1


@pytest.fixture
def unwritable_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Unlike permissions, this also stops the superuser from writing.
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "file" / "cache"))


@pytest.mark.slow
def test_a_read_only_cache_does_not_stop_a_photo_model(predictor, unwritable_cache, capsys):
    caching = keras_nli.load(STORED / "photo", cache_photos=True)
    for color in ("red", "blue", "red"):
        assert caching.predict(*SENTENCES, png(color)) == predictor.predict(*SENTENCES, png(color))
    assert capsys.readouterr().err.count("will not be kept") == 1


@pytest.mark.slow
def test_check_fit_and_predict_give_one_verdict_on_photos(corpus, tmp_path):
    photos = shutil.copytree(corpus / "photos", tmp_path / "photos")
    for name in ("red.webp", "red.tiff"):
        Image.open(photos / "red.png").save(photos / name, lossless=True)
    names = ["red.png", "red.webp", "red.tiff", *(f"gone{i}.png" for i in range(6))]
    rows = [{**row, "image": name} for row, name in zip(toy.rows(), names, strict=False)]
    file = toy.write_jsonl(tmp_path / "pairs.jsonl", rows)
    overrides = [f"data.train={file}", f"images.folder={photos}", "images.min_coverage=0"]

    for command in [
        ["data", "check", file, "--images", photos],
        ["fit", corpus / "photo.yaml", *overrides, "--out", tmp_path / "run"],
        ["predict", STORED / "photo", file, "--images", photos],
    ]:
        output = " ".join(toy.invoke(*command).output.split())
        assert "red.tiff: the TIFF format is not read" in output, command
        assert "red.webp:" not in output
        assert ", ".join(names[3:8]) in output
        assert "gone5.png" not in output.replace('"gone5.png"', "")
