"""Scores a run's parser against a file's own parses, by bracket F1."""

from collections.abc import Sequence

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.text.assets import TextAssets
from keras_nli.text.features import SIDES
from keras_nli.text.trees import brackets, gaps_of
from keras_nli.text.vectorizer import Vectorizer


def bracket_f1(assets: TextAssets, pairs: Sequence[Pair]) -> float | None:
    """Unlabelled bracket F1, without the whole-sentence bracket; `None` if there are no parses.

    Both trees are binary, so precision equals recall. A sentence whose parse has another number of
    words than we have tokens is left out.
    """
    pairs = [pair for pair in pairs if pair.premise_binary_parse or pair.hypothesis_binary_parse]
    if not pairs:
        return None
    vectorizer = Vectorizer(assets, ["tree"])
    parsed, _ = vectorizer(pairs)
    given, _ = vectorizer(pairs, given_parses=True)
    shared = total = 0
    for row, pair in enumerate(pairs):
        batches = [inputs.batch(np.array([row])) for inputs in (parsed, given)]
        for side in SIDES:
            # Words and phrases alternate among a tree's nodes, and only phrases are scored.
            ours, gold = (brackets(batch[f"{side}_tree"][0])[1::2] for batch in batches)
            gaps = gaps_of(getattr(pair, f"{side}_binary_parse")) or ()
            if gold and len(gaps) == len(gold):
                shared += len(set(ours) & set(gold)) - 1
                total += len(gold) - 1
    return shared / total if total else None
