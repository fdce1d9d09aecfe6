"""Writes a Keras model's ONNX graphs, and checks that they give its answers."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_nli import storage
from keras_nli.errors import UserError
from keras_nli.inference import onnx_towers
from keras_nli.inference.dual_encoder import DualEncoderScorer
from keras_nli.inference.engine import Engine
from keras_nli.inference.keras_scorer import KerasScorer, answer_of
from keras_nli.inference.keras_towers import KerasTowers
from keras_nli.inference.onnx_scorer import OnnxScorer
from keras_nli.inference.reference import awkward_pairs, check_close, on_cpu
from keras_nli.inference.scorer import Scorer
from keras_nli.inference.subword_function import SUBWORD_INPUTS, call_with_subwords
from keras_nli.onnx.conversion import Forward, convert
from keras_nli.onnx.onnx_graph import OnnxGraph
from keras_nli.onnx.sessions import Graph
from keras_nli.runs.onnx_folder import IDS, MASK, SEGMENTS, OnnxFolder, OnnxManifest, StoredReading
from keras_nli.text.subwords.tokenizer import SubwordTokenizer, compile_tokenizer, read_description


def write_scorer(scorer: Scorer, path: Path) -> None:
    """Write SigLIP's graphs, or else an ONNX folder."""
    if isinstance(scorer, DualEncoderScorer):
        _write_towers(scorer, path)
    else:
        write_folder(Engine(scorer), OnnxFolder(path))


def write_folder(engine: Engine, folder: OnnxFolder) -> OnnxGraph:
    """Write a model that reads only subwords, in float32, and return its graph."""
    scorer, provenance = engine.scorer, engine.provenance
    assert isinstance(scorer, KerasScorer)
    tokenizer = scorer.assets.tokenizer
    assert isinstance(tokenizer, SubwordTokenizer)

    def forward(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = answer_of(call_with_subwords(scorer.model, *inputs))
        if not scorer.multi_label:
            outputs["probabilities"] = tf.nn.softmax(outputs["logits"] / engine.temperature)
        return {"probabilities": outputs.pop("probabilities"), **outputs}

    graph = write_graph(scorer.model, forward, SUBWORD_INPUTS, folder.graph_file)
    _write_tokenizer(tokenizer, folder)
    reading = {"premise": engine.uses_premise, "single_texts": engine.reads_texts}
    manifest = OnnxManifest(
        labels=engine.labels,
        temperature=engine.temperature,
        multi_label=scorer.multi_label,
        max_subwords=scorer.assets.positions or tokenizer.max_length,
        data=StoredReading.model_validate(provenance.settings.reading | reading),
        numbered_labels=dict(provenance.numbered_labels()),
    )
    folder.write_manifest(manifest)
    _check_folder(folder, engine)
    return graph


def write_graph(
    model: keras.Layer, forward: Forward, inputs: Sequence[tf.TensorSpec], file: Path
) -> OnnxGraph:
    try:
        graph = convert(model, forward, inputs)
    except Exception as error:  # tf2onnx raises many kinds.
        raise UserError(f"tf2onnx cannot convert it: {str(error)[:300]}") from error
    graph.write(file)
    return graph


def _check_folder(folder: OnnxFolder, engine: Engine) -> None:
    """Compare `predict` with the folder, as `load` runs it and as it runs without keras-nli."""
    pairs = list(map(engine.as_scored, awkward_pairs()))
    expected = on_cpu(engine).probabilities(pairs)
    check_close(Engine(OnnxScorer(folder)).probabilities(pairs), expected)

    ordinary = [x.premise if engine.reads_texts else (x.premise, x.hypothesis) for x in pairs[:2]]
    tokenizer = compile_tokenizer(json.loads(folder.tokenizer_file.read_bytes()))
    rows = tokenizer.encode_batch(ordinary)
    inputs = {
        IDS: [row.ids for row in rows],
        SEGMENTS: [row.type_ids for row in rows],
        MASK: [row.attention_mask for row in rows],
    }
    alone = Graph(folder.graph_file)({name: np.array(x) for name, x in inputs.items()})
    check_close(alone["probabilities"], expected[: len(rows)])


def _write_towers(scorer: DualEncoderScorer, folder: Path) -> None:
    towers, settings = scorer.towers, scorer.settings
    assert isinstance(towers, KerasTowers)
    vision = towers.vision.layers[-1]

    def read_photos(pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        vectors, states = vision.read_photos(towers.pixels(pixels))
        return {"vectors": vectors, "states": states}

    def vectors(function: Callable[[Any], tf.Tensor]) -> Forward:
        return lambda x: {"vectors": function(x)}

    ids = tf.TensorSpec(towers.text.input.shape, tf.int32, "ids")
    pixels = tf.TensorSpec(towers.vision.input.shape, name="pixels")
    states = tf.TensorSpec([None, vision.length, vision.width], name="states")
    write_graph(towers.text, vectors(towers.text), [ids], folder / onnx_towers.SENTENCES)
    write_graph(vision, read_photos, [pixels], folder / onnx_towers.PHOTOS)
    write_graph(vision.head, vectors(vision.read_patches), [states], folder / onnx_towers.PATCHES)
    settings.save(folder)

    random = np.random.default_rng(0)
    sentences = random.integers(0, settings.padding + 9, (2, *ids.shape[1:]), np.int32)
    photos = random.uniform(0, 255, (1, *pixels.shape[1:])).astype(np.float32)
    log_odds, patches = [], []
    for each in (onnx_towers.OnnxTowers(folder), towers.on_cpu()):
        cosines = each.read_sentences(sentences) @ each.read_photos(photos).T
        log_odds.append(settings.calibration.slope * cosines)
        patches.append(each.read_patches(photos))
    # A probability moves by at most a quarter as much as its log-odds.
    check_close(log_odds[0] / 4, log_odds[1] / 4)
    check_close(patches[0], patches[1])


def _write_tokenizer(tokenizer: SubwordTokenizer, folder: OnnxFolder) -> None:
    """Write the encoder's tokenizer, set to truncate as `predict` does and to pad a batch."""
    description = read_description(tokenizer.json)
    description["truncation"] = {
        "max_length": tokenizer.max_length,
        "strategy": "LongestFirst",
        "direction": "Right",
        "stride": 0,
    }
    # The graph ignores the ids that are masked, so any will do for padding.
    description["padding"] = {
        "strategy": "BatchLongest",
        "direction": "Right",
        "pad_to_multiple_of": None,
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    }
    storage.write_text(folder.tokenizer_file, json.dumps(description, ensure_ascii=False))
