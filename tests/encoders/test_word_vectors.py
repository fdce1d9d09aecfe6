import numpy as np
import pytest

from keras_nli import UserError
from keras_nli.encoders.word_vectors import encoder_vectors
from tests.encoders import tiny


def test_a_word_has_one_vector_whatever_else_is_wanted(encoder):
    few, more = (
        encoder_vectors(str(encoder), words, extra, 6)
        for words, extra in [(["zebra"], 0), (["zebra", "yak"], 99)]
    )
    assert list(few) == ["zebra"]
    assert {"dog", "yak"} <= set(more)
    assert not any("#" in word or "[" in word for word in more)
    np.testing.assert_allclose(few["zebra"], more["zebra"], atol=1e-2)
    assert np.std([more[word] for word in tiny.IDS if word in more]) == pytest.approx(0.4, abs=0.01)
    with pytest.raises(UserError, match=r"text\.width is 300, but .* at most 16"):
        encoder_vectors(str(encoder), ["dog"], 0, 300)
