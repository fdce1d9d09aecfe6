import numpy as np
from scipy.special import log_softmax, softmax

from keras_nli.layers import WordRegionMatch
from tests.layers.cases import close, masked, noise, rows, sentence


def unit(x):
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def test_follows_its_equations_and_ignores_padding():
    layer = WordRegionMatch(units=6, hidden_units=7, temperature=0.5)
    words, regions = sentence("a"), noise(9, 5)
    layer.build([words.shape, regions.shape])
    random = np.random.default_rng(0)
    layer.set_weights([random.normal(0, 0.5, w.shape) for w in layer.get_weights()])
    match, score, weights = map(np.array, layer([masked(words), regions]))

    pooling, hidden, hidden_bias, projection, bias, region_projection = layer.get_weights()
    for i, x, actual_match, actual_weights in rows("a", words, match, weights):
        u = np.maximum(x @ hidden + hidden_bias, 0) @ projection + bias
        v = regions[i] @ region_projection
        photo = unit(softmax(10 * pooling) @ v)
        close(actual_match, unit(u) @ photo)
        close(score[i], unit(u.sum(0)) @ photo)
        close(actual_weights, softmax(unit(u) @ unit(v).T / 0.5, axis=1))
        assert not match[i, len(x) :].any() and not weights[i, len(x) :].any()


def test_a_missing_photo_matches_nothing():
    match, score, weights = WordRegionMatch(units=6)([sentence("a"), np.zeros((3, 9, 5))])
    assert not np.any(match) and not np.any(score)
    close(weights, np.full((3, 5, 9), 1 / 9))


def test_the_caption_loss_counts_each_caption_both_ways():
    captions, photos = noise(4), noise(4)[:2] + 1
    owners = [0, 1, 1]
    loss = WordRegionMatch(temperature=0.5).caption_loss(captions, photos, np.eye(2)[owners])
    logits = unit(captions) @ unit(photos).T / 0.5
    picks = [log_softmax(logits, axis)[range(3), owners].mean() for axis in (0, 1)]
    close(loss, -np.mean(picks))
