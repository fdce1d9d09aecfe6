"""Scores pairs with an ONNX folder, in ONNX Runtime. It never imports TensorFlow."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.scorer import Scorer, Scores
from keras_nli.onnx.sessions import Arrays, Graph
from keras_nli.runs.onnx_folder import IDS, MASK, SEGMENTS, OnnxFolder
from keras_nli.text.assets import TextAssets
from keras_nli.text.coverage import coverage_warning
from keras_nli.text.features import SIDES, SUBWORDS
from keras_nli.text.occlusion import Occlusions, occlude_spans
from keras_nli.text.ragged import RaggedInputs
from keras_nli.text.subwords.tokenizer import SubwordTokenizer

# With about this many subwords for each thread, a batch's activations stay in the core's cache.
_SUBWORDS_PER_THREAD = 320
# Longer pairs take turns, since attention's memory grows with the square of their length.
_LONGEST_SIDE_BY_SIDE = 512


class OnnxScorer(Scorer):
    """Scores pairs with the graph of an ONNX folder.

    Args:
        folder: The folder. Its checksums are not compared here.
        assets: The tokenizer of the run that it was converted from, in place of the folder's own.
    """

    has_pretrained_network, runtime = True, "onnx"

    def __init__(self, folder: OnnxFolder, assets: TextAssets | None = None) -> None:
        manifest = folder.manifest()
        self.labels, self.temperature = manifest.labels, manifest.temperature
        self.inputs, self.multi_label = manifest.data.inputs, manifest.multi_label
        self._assets = assets or _assets_of(folder)
        self.limit = self._assets.limit
        # The graph and a large tokenizer each take half a second to open, so they open together.
        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(Graph, folder.graph_file)
            try:
                tokenizer = self._assets.tokenizer
            except ValueError as error:
                raise UserError(f"{folder.tokenizer_file} is damaged: {error}") from None
        if not isinstance(tokenizer, SubwordTokenizer):
            raise UserError(f"{folder.tokenizer_file} is damaged: it is empty.")
        self._tokenizer, self._graph = tokenizer, opening.result()
        if (classes := self._graph.outputs["logits"][-1]) != len(self.labels):
            raise UserError(
                f"{folder.manifest_file} has {len(self.labels)} labels for {classes} outputs."
            )

    def score(self, pairs: Sequence[Pair], batch_size: int) -> Scores:
        subwords, truncated = self._tokenizer(pairs)
        outputs = run_in_batches(self._graph, subwords, batch_size)
        logits = outputs["logits"].astype(float)
        # The graph's own probabilities have had the temperature applied.
        if self.multi_label:
            totals = np.logaddexp(logits, 0)
        else:
            totals = np.logaddexp.reduce(logits, axis=1, keepdims=True)
        cut = frozenset(np.flatnonzero(truncated).tolist())
        return Scores(np.exp(logits - totals), logits, cut, fit=outputs.get("fit"))

    def warning(self, pairs: Sequence[Pair]) -> str | None:
        return coverage_warning(self._assets, pairs)

    def occlusions(self, sentence: str) -> Occlusions:
        return occlude_spans(sentence, self._tokenizer.split_words(sentence))


def _assets_of(folder: OnnxFolder) -> TextAssets:
    manifest = folder.manifest()
    return TextAssets(
        manifest.max_subwords,
        tokenizer_json=folder.tokenizer_file.read_bytes().decode(errors="replace"),
        max_subwords=manifest.max_subwords,
        single_texts=manifest.data.single_texts,
    ).within_budget()


def run_in_batches(
    graph: Callable[[Arrays], Arrays], subwords: RaggedInputs, most_rows: int
) -> Arrays:
    """The graph's outputs for at least one row, in the rows' own order."""
    lengths = np.add(*subwords.sentence_lengths())
    threads = graph.threads if isinstance(graph, Graph) else 1
    is_large = lengths.sum() >= 2 * threads * _SUBWORDS_PER_THREAD
    if isinstance(graph, Graph) and is_large and lengths.max() <= _LONGEST_SIDE_BY_SIDE:
        rows, inputs = zip(*batches(subwords, most_rows, threads=1), strict=True)
        outputs = graph.side_by_side(inputs)
    else:
        rows, inputs = zip(*batches(subwords, most_rows, threads), strict=True)
        outputs = list(map(graph, inputs))
    places = np.argsort(np.concatenate(rows))
    return {name: np.concatenate([each[name] for each in outputs])[places] for name in outputs[0]}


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
