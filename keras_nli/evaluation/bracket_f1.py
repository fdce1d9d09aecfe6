"""Scores a run's parser against a file's own parses, by bracket F1."""

from collections.abc import Sequence

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.text.encoded import Encoder
from keras_nli.text.features import SIDES
from keras_nli.text.preprocessor import Preprocessor
from keras_nli.text.tables import Tables
from keras_nli.text.trees import brackets, gaps_of


def bracket_f1(tables: Tables, pairs: Sequence[Pair]) -> float | None:
    """Unlabelled bracket F1, without the whole-sentence bracket; `None` if there are no parses.

    Both trees are binary, so precision equals recall. A sentence whose parse has another number of
    words than we have tokens is left out.
    """
    pairs = [pair for pair in pairs if pair.premise_binary_parse or pair.hypothesis_binary_parse]
    if not pairs:
        return None
    encoder, shared, total = Encoder(Preprocessor(tables, ["tree"])), 0, 0
    encodings = encoder(pairs), encoder(pairs, given_parses=True)
    for row, pair in enumerate(pairs):
        batches = [encoded.batch(np.array([row])) for encoded in encodings]
        for side in SIDES:
            ours, gold = (brackets(batch[f"{side}_tree"][0])[1::2] for batch in batches)
            if gold and len(gaps_of(getattr(pair, f"{side}_binary_parse")) or ()) == len(gold):
                shared, total = shared + len(set(ours) & set(gold)) - 1, total + len(gold) - 1
    return shared / total if total else None
