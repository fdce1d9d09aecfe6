import pytest
import tensorflow as tf

from keras_nli.images.text_tower import read_denials
from keras_nli.text import denial

AFFIRMING = [
    "A dog is in the water.",
    "A nun notes the knot on a snowy piano.",
    "A shirtless man scores 10 points, and wins.",
    "Café 東京",
    "",
]
RESOLVED = {
    "There is no dog in this photo.": "dog",
    "THERE ARE NO DOGS HERE!": "DOGS",
    "There’s no dog in the water": "dog in the water",
    "There isn't a red ball.": "red ball",
    "there arent any cats visible in the picture": "cats",
    "No dogs.": "dogs",
    "No dog is present in the image.": "dog",
    "No small dogs are swimming.": "small dogs are swimming",
    "Nobody is swimming.": "person is swimming",
    "There is no one in the boat.": "person in the boat",
    "This is not a dog.": "dog",
    "The picture shows no dog.": "dog",
    "This photo doesn't contain any dogs.": "dogs",
}
UNRESOLVED = [
    "The dog is not swimming.",
    "The dog isn’t swimming.",
    "A man without a hat.",
    "A beach free of dogs.",
    "A dog-free beach.",
    "The dog is absent.",
    "Zero dogs.",
    "There are 0 dogs.",
    "Neither dog runs.",
    "It is false that there is a dog.",
    "A cat instead of a dog.",
    "There is no dog, but a cat sleeps.",
    "There is no dog and a man is surfing.",
    "There is no dog. A man is surfing.",
    "There is not only a dog.",
    "There is no dog that is not wet.",
    "There is not no dog.",
    "No parking sign on a pole.",
    "Il n'y a pas de chien.",
    "There is no " + "very " * 60 + "big dog.",
    "No.",
]


@pytest.mark.parametrize("sentence", AFFIRMING)
def test_a_sentence_with_no_denial_is_left_as_it_is(sentence):
    assert denial.read(sentence) == (sentence, denial.AFFIRMS)


@pytest.mark.parametrize(("sentence", "thing"), RESOLVED.items())
def test_a_simple_denial_gives_its_opposite(sentence, thing):
    assert denial.read(sentence) == (f"There is a {thing} in this photo.", denial.DENIES)


@pytest.mark.parametrize("sentence", UNRESOLVED)
def test_any_other_denial_gives_nothing_to_compare(sentence):
    assert denial.read(sentence) == ("", denial.UNRESOLVED)


def test_the_graph_reads_denials_in_the_same_way():
    sentences = [*AFFIRMING, *RESOLVED, *UNRESOLVED, "There is\nno\tdog\n", "Éno dog", "no é"]
    texts, polarities = read_denials(tf.constant(sentences))
    found = zip((text.decode() for text in texts.numpy()), polarities.numpy(), strict=True)
    assert list(found) == list(map(denial.read, sentences))
