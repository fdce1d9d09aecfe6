"""The earlier names of `ragged` and `vectorizer`, until their callers have moved."""

from collections.abc import Sequence

from keras_nli.data.pair import Pair
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.ragged import RaggedInputs as Encoded
from keras_nli.text.vectorizer import Vectorizer


class Encoder:
    def __init__(self, preprocessor: Preprocessor) -> None:
        self._vectorizer = Vectorizer(preprocessor.assets(), preprocessor.features)
        self.truncated = 0

    def __call__(self, pairs: Sequence[Pair], given_parses: bool = False) -> Encoded:
        inputs, truncated = self._vectorizer(pairs, given_parses)
        self.truncated += int(truncated.sum())
        return inputs
