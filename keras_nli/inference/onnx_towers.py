"""Runs SigLIP's towers in ONNX Runtime. It never imports TensorFlow."""

from pathlib import Path

import numpy as np

from keras_nli.inference.dual_encoder import Towers
from keras_nli.onnx.sessions import Graph

# The three graphs' files. The last turns the states that the second gives into patches' vectors.
SENTENCES, PHOTOS, PATCHES = "sentences.onnx", "photos.onnx", "patches.onnx"
# So many sentences are about as long as one photo, whose activations stay in a core's cache.
_SENTENCES_FOR_A_THREAD = 4


class OnnxTowers(Towers):
    """The `Towers` of the graphs in a folder."""

    runtime = "onnx"

    def __init__(self, folder: Path) -> None:
        self._sentences, self._photos, self._patches = (
            Graph(folder / name) for name in (SENTENCES, PHOTOS, PATCHES)
        )
        self.size = self._photos.inputs["pixels"][1]

    def read_sentences(self, ids: np.ndarray) -> np.ndarray:
        return _vectors(self._sentences, "ids", ids, _SENTENCES_FOR_A_THREAD)

    def read_photos(self, pixels: np.ndarray) -> np.ndarray:
        return _vectors(self._photos, "pixels", pixels, 1)

    def read_patches(self, pixels: np.ndarray) -> np.ndarray:
        return self._patches({"states": self._photos({"pixels": pixels})["states"]})["vectors"]


def _vectors(graph: Graph, name: str, batch: np.ndarray, part_size: int) -> np.ndarray:
    """The batch's vectors. If it has a part for every thread, those run side by side."""
    parts = np.split(batch, range(part_size, len(batch), part_size))
    if len(parts) < graph.threads:
        return graph({name: batch})["vectors"]
    return np.concatenate([x["vectors"] for x in graph.side_by_side({name: x} for x in parts)])
