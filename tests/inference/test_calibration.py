import numpy as np
import pytest

from keras_nli.inference.calibration import fit_temperature, scale


def test_the_temperature_undoes_overconfidence():
    gold, probabilities = np.array([0, 0, 0, 1] * 5000), np.array([[0.9, 0.1]] * 20_000)
    assert fit_temperature(gold, probabilities) == pytest.approx(2, abs=1e-3)


def test_a_few_right_answers_do_not_make_a_model_certain():
    probabilities = np.array([[0.9, 0.1]] * 8)
    temperature = fit_temperature(np.zeros(8, int), probabilities)
    assert scale(probabilities, temperature)[0, 0] == pytest.approx(0.95, abs=1e-3)
