import numpy as np
import pytest

from keras_nli import UserError
from keras_nli.classification.sentence_encoder import SentenceEncoder
from keras_nli.encoders.families import open_encoder
from tests.encoders import tiny


def test_vectors_are_the_mean_of_the_keras_encoders_states(encoder):
    texts = ["a cafe .", "", "b c d e lives", "x y z", "a " * 100]
    vectors = SentenceEncoder(str(encoder)).encode(texts)
    network = open_encoder(str(encoder)).transformer(dropout=0, return_states=True)
    for text, vector in zip(texts, vectors, strict=True):
        ids = [tiny.IDS[word] + 1 for word in ["[CLS]", *text.split()[:62], "[SEP]"]]
        _, [states] = network([np.array([ids])])
        np.testing.assert_allclose(vector, np.mean(states[0], axis=0), atol=1e-5)


def test_another_family_is_refused(tmp_path):
    with pytest.raises(UserError, match="model_type=roberta, and only bert is supported"):
        SentenceEncoder(str(tiny.write_encoder(tmp_path / "encoder", "roberta")))
