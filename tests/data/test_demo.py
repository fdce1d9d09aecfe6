import random
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from keras_nli import storage
from keras_nli.data.corpora import resolve
from keras_nli.data.demo.corpus import DEMOS, rows_about, write_demo
from keras_nli.data.demo.drawing import draw
from keras_nli.data.demo.scene import SEEN, TOLD, random_scene
from keras_nli.data.photos import PhotoFolder
from keras_nli.data.reader import read_pairs
from tests.blindness import best_accuracy
from tools import check_demo


@pytest.fixture
def small(monkeypatch, tmp_path):
    monkeypatch.setenv("KERAS_NLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(DEMOS, "demo", replace(DEMOS["demo"], scenes={"train": 4, "test": 2}))


def test_a_seed_gives_one_corpus(small, tmp_path):
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        write_demo(DEMOS["demo"], tmp_path / name, seed)
    a, b, c = (storage.checksum(tmp_path / name) for name in "abc")
    assert a == b != c


def test_test_scenes_are_unseen_and_a_lost_picture_is_drawn_again(small):
    train, test = read_pairs("demo:train"), read_pairs("demo:test")
    assert not {pair.image for pair in train} & {pair.image for pair in test}
    (resolve("demo:images") / test[0].image).unlink()
    photos = PhotoFolder(resolve("demo:images"))
    assert all(photos.find(pair) for pair in train + test)


@pytest.fixture(scope="module", params=DEMOS)
def rows(request):
    """Many scenes' pairs, each with the facts that its picture shows and its premise tells."""
    demo, rng, found = DEMOS[request.param], random.Random(0), []
    for _ in range(16000):
        scene = random_scene(rng)
        pairs = list(rows_about(demo, scene, "scene", rng))
        shown = tuple(scene.facts[topic] for topic in SEEN)
        words = (demo.wording.words.get(scene.facts[topic], scene.facts[topic]) for topic in TOLD)
        told = tuple(word for word in words if word in pairs[0]["premise"])
        found += [{**pair, "shown": shown, "told": told} for pair in pairs]
    return found


def test_the_premise_and_the_picture_settle_half_of_the_pairs_each(rows):
    for evidence, column in [("text", "told"), ("picture", "shown")]:
        half = [row for row in rows if row["evidence"] == evidence]
        assert len(half) == len(rows) / 2
        assert best_accuracy(half, ["hypothesis", column]) == 1


@pytest.mark.parametrize("also_visible", [["shown"], ["told"], []], ids=str)
def test_a_blind_model_stays_far_under_the_gate(rows, also_visible):
    assert best_accuracy(rows, ["hypothesis", *also_visible]) < check_demo.MIN_ACCURACY - 0.1


def test_no_wording_gives_a_label_away(rows):
    labels = defaultdict(list)
    for row in rows:
        labels[row["hypothesis"]].append(row["label"])
    for given in labels.values():
        assert max(Counter(given).values()) < 0.6 * len(given)


@pytest.mark.parametrize(
    ("scores", "count"),
    [((0.99, 0.75, 0.7), 0), ((0.85, 0.6, 0.6), 1), ((0.93, 0.7, 0.93), 1), ((0.93, 0.9, 0.7), 1)],
)
def test_the_gate_asks_for_accuracy_that_both_inputs_earn(scores, count):
    assert len(check_demo.failures(check_demo.Scores(*scores))) == count


def test_the_picture_does_not_show_what_the_premise_tells():
    scene = random_scene(random.Random(0))
    pictures = {
        draw(replace(scene, facts=scene.facts | told), random.Random(0)).tobytes()
        for told in ({topic: facts[i] for topic, facts in TOLD.items()} for i in range(4))
    }
    assert len(pictures) == 1


@pytest.mark.parametrize("topic", SEEN)
def test_each_fact_colours_a_large_area(topic):
    scene = random_scene(random.Random(0))
    pictures = [
        draw(replace(scene, facts=scene.facts | {topic: fact}), random.Random(0))
        for fact in SEEN[topic]
    ]
    coarse = [picture.point(lambda level: level // 64).getcolors() for picture in pictures]
    bins = [Counter({colour: count for count, colour in colours}) for colours in coarse]
    assert all((a - b).total() > 1000 for a in bins for b in bins if a is not b)
