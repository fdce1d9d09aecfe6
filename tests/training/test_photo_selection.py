import pytest

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.recipe.schema import Recipe
from keras_nli.training.dataset.photo_selection import PhotoSelection
from tests import toy

# As in Flickr8k, whose files have longer names than those that SNLI gives them.
FILES = {name: f"{name}_693b08cb0e.jpg" for name in ("1000268201", "2", "3", "4")}


def about(*photos):
    return [Pair("A b.", "C d.", "neutral", image=photo and f"{photo}.jpg") for photo in photos]


@pytest.fixture
def select(tmp_path):
    """A selection whose test set is about photo 4."""
    (tmp_path / "photos").mkdir()
    for name in FILES.values():
        (tmp_path / "photos" / name).touch()
    row = {"premise": "A b.", "hypothesis": "C d.", "captionID": "4.jpg#0"}
    data = {"train": "train.csv", "test": str(toy.write_jsonl(tmp_path / "test.jsonl", [row]))}

    def make(**images):
        images |= {"folder": str(tmp_path / "photos"), "backbone": "color_grid"}
        return PhotoSelection(Recipe(model={"name": "iemlrn"}, data=data, images=images))

    return make


def test_required_keeps_the_pairs_whose_photo_is_found(select, capsys):
    pairs = about("1000268201", "9", None, "2")
    assert select().required(pairs, "train.csv") == pairs
    assert select(required=True).required(pairs, "train.csv") == about("1000268201", "2")
    assert "kept the 2 of 4 pairs" in capsys.readouterr().err
    with pytest.raises(UserError, match=r"no pair of train\.csv has a photo"):
        select(required=True).required(about("9"), "train.csv")


def test_disjoint_leaves_out_pairs_about_validation_and_test_photos(select, capsys):
    train, validation = about("2", "3", "4", None), [Pair("E.", "F.", image=FILES["3"])]
    assert select().disjoint(train, validation) == train
    assert select(disjoint=True).disjoint(train, validation) == about("2", None)
    assert "Left out 2 training pairs" in capsys.readouterr().err
    with pytest.raises(UserError, match="leaves no training pair"):
        select(disjoint=True).disjoint(about("4"), validation)


def test_captions_of_scored_or_missing_photos_are_left_out_and_counted(select, tmp_path, capsys):
    file = tmp_path / "captions.txt"
    file.write_text("".join(f"{name}#0\tA dog runs.\n" for name in [*FILES.values(), "9.jpg"]))
    kept = select(captions=str(file)).captions(about("3"))
    assert [caption.image for caption in kept] == [FILES["1000268201"], FILES["2"]]
    told = capsys.readouterr().err
    assert "2 captions; left out 2 of validation or test photos, and 1 of photos" in told
    with pytest.raises(UserError, match="two photos"):
        select(captions=str(file)).captions(about("2", "3"))


def test_a_new_photo_changes_the_fingerprint(select, tmp_path):
    before = select(required=True).fingerprint()
    (tmp_path / "photos" / "9.jpg").touch()
    assert select(required=True).fingerprint() != before
