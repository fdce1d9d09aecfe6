"""Scores pairs with an ONNX folder, in ONNX Runtime. It never imports TensorFlow."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.engine import DamagedModel
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.onnx.sessions import open_session, thread_count
from keras_nli.runs.onnx_folder import IDS, MASK, SEGMENTS, OnnxFolder
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import coverage_warning
from keras_nli.text.features import SIDES, SUBWORDS
from keras_nli.text.occlusion import Occlusions, occlude_spans
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.subwords.tokenizer import SubwordTokenizer

# With about this many subwords for each thread, a batch's activations stay in the core's cache.
_SUBWORDS_PER_THREAD = 320


class OnnxScorer(Scorer):
    """Scores pairs with the graph and the tokenizer that `export --format onnx` wrote."""

    has_pretrained_network = True

    def __init__(self, folder: OnnxFolder) -> None:
        folder.check_whole()
        manifest = folder.manifest()
        self.labels, self.temperature = manifest.labels, manifest.temperature
        self.inputs = manifest.data.inputs
        self._assets = TextAssets(
            manifest.max_subwords,
            tokenizer_json=folder.tokenizer_file.read_text(encoding="utf-8", errors="replace"),
            max_subwords=manifest.max_subwords,
        ).within_budget()
        self._path, self._threads = folder.path, thread_count()
        self.limit = self._assets.limit
        # The graph and a large tokenizer each take half a second to open, so they open together.
        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(open_session, folder.graph_file)
            try:
                tokenizer = self._assets.tokenizer
            except ValueError as error:
                raise UserError(f"{folder.tokenizer_file} is damaged: {error}") from None
        if not isinstance(tokenizer, SubwordTokenizer):
            raise UserError(f"{folder.tokenizer_file} is damaged: it is empty.")
        self._tokenizer, self._session = tokenizer, opening.result()
        classes = self._session.get_outputs()[0].shape[-1]
        if classes != len(self.labels):
            raise UserError(
                f"{folder.manifest_file} has {len(self.labels)} labels for {classes} outputs."
            )

    def score(self, pairs: Sequence[Pair], batch_size: int) -> Scores:
        subwords, truncated = self._tokenizer(pairs)
        logits = np.empty((len(pairs), len(self.labels)))
        for rows, inputs in batches(subwords, batch_size, self._threads):
            try:
                (logits[rows],) = self._session.run(["logits"], inputs)
            except Exception as error:  # Its exceptions have no base class of their own.
                raise DamagedModel(f"ONNX Runtime cannot run {self._path}: {error}") from None
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities = weights / weights.sum(axis=1, keepdims=True)
        return Scores(probabilities, logits, frozenset(np.flatnonzero(truncated).tolist()))

    def warning(self, pairs: Sequence[Pair]) -> str | None:
        return coverage_warning(self._assets, pairs)

    def occlusions(self, sentence: str) -> Occlusions:
        return occlude_spans(sentence, self._tokenizer.split_words(sentence))


def batches(
    subwords: RaggedInputs, most_rows: int, threads: int
) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Yield the rows and the graph's inputs of each batch of pairs of similar length."""
    lengths = np.add(*subwords.sentence_lengths())
    most_subwords = _SUBWORDS_PER_THREAD * threads
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        count = np.clip(most_subwords // lengths[waiting[0]], 1, most_rows)
        rows, waiting = waiting[:count], waiting[count:]
        # The graph skips whatever is masked, so the premise's padding may stay where it is.
        padded = subwords.batch(rows)
        premise, hypothesis = (padded[f"{side}_{SUBWORDS}"].astype(np.int64) for side in SIDES)
        shifted = np.hstack([premise, hypothesis])  # The ids plus 1, with 0 for padding.
        inputs = {
            IDS: np.maximum(shifted - 1, 0),
            SEGMENTS: np.hstack([np.zeros_like(premise), np.ones_like(hypothesis)]),
            MASK: np.sign(shifted),
        }
        yield rows, inputs
