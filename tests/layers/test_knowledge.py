import numpy as np
import pytest

from keras_nli import layers
from keras_nli.layers.word_relations import RELATIONS
from tests.layers.cases import LENGTHS, close, masked, noise, run, sentence
from tests.layers.reference import affine, softmax

KNOWN = [
    ("sofa", "couch", {"synonym"}),
    ("dogs", "dog", {"synonym"}),
    ("happy", "unhappy", {"antonym"}),
    ("poodle", "animal", {"hypernym"}),
    ("animal", "poodle", {"hyponym"}),
    ("violin", "cello", {"shared parent", "sibling"}),
    ("race", "people", {"shared parent"}),
    ("violin", "poodle", set()),
    ("", "", set()),
]


def test_wordnets_relations_in_both_directions():
    words = sorted({word for row in KNOWN for word in row[:2]})
    relate = layers.WordRelations(len(words))
    relate.set_vocabulary(words)
    a, b = (np.array([[words.index(row[side]) for row in KNOWN]]) for side in (0, 1))
    a_to_b, b_to_a = relate([a, b])
    for i, (_, _, expected) in enumerate(KNOWN):
        assert {
            name for name, flag in zip(RELATIONS, a_to_b[0, i, i], strict=True) if flag
        } == expected
    close(b_to_a, relate([b, a])[0])


@pytest.mark.parametrize(
    ("unmatched_only", "antonyms"), [(False, [[0, 1], [1, 0], [2, 2]]), (True, [[2, 2]])]
)
def test_a_word_that_both_sentences_have_can_lose_its_other_relations(unmatched_only, antonyms):
    relate = layers.WordRelations(4, unmatched_only)
    relate.set_vocabulary(["man", "woman", "happy", "unhappy"])
    flags = np.array(relate([np.array([[0, 1, 2]]), np.array([[0, 1, 3]])])[0][0])
    assert np.argwhere(flags[..., RELATIONS.index("antonym")]).tolist() == antonyms
    assert np.argwhere(flags[..., RELATIONS.index("synonym")]).tolist() == [[0, 0], [1, 1]]


def test_knowledge_inference():
    a, b, layer = sentence("a"), sentence("b"), layers.KnowledgeInference(3, 2.0, 4.0)
    r = (noise(5, 4, 2) > 1).astype("float32")
    (m, _), _ = run(
        lambda a, b, r, s: layer([masked(a), masked(b), r, s]), a, b, r, r.swapaxes(1, 2)
    )
    for i, (p, h) in enumerate(zip(*LENGTHS.values(), strict=True)):
        x, y, known = a[i, :p], b[i, :h], r[i, :p, :h]
        weights = softmax(x @ y.T + 2 * known.max(-1))
        terms = np.hstack([x, weights @ y, x - weights @ y, x * (weights @ y)])
        told = affine(layer.from_relations, 4 * np.einsum("ij,ijr->ir", weights, known))
        close(m[i, :p], np.maximum(affine(layer.projection, terms) + told, 0))
