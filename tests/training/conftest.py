import json

import keras
import pytest

from keras_nli import layers, models
from keras_nli.models import registry


def bag(task, options):
    """Each sentence's pooled word vectors, compared. It traces in a fraction of ESIM's time."""
    relation = layers.HeuristicMatch()([layers.MaskedPooling(["mean"])(x) for x in task.embed()])
    hidden = keras.layers.Dropout(0.1)(keras.layers.Dense(16, "relu")(relation))
    return task.model("bag", {"probabilities": task.classify(hidden)})


@pytest.fixture
def quick(corpus, monkeypatch):
    """The toy text recipe with the model `bag`, which is registered for this test alone."""
    monkeypatch.setitem(
        registry._registered, "bag", registry.Architecture(bag, models.Options, xla=False)
    )
    values = json.loads((corpus / "text.yaml").read_text())
    (corpus / "quick.yaml").write_text(json.dumps({**values, "model": {"name": "bag"}}))
    return corpus / "quick.yaml"
