"""Writes a checkpoint's config, weights and tokenizer, which appear once they have been checked."""

import json
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors.numpy

from keras_nli import console, storage
from keras_nli.encoders.encoder import Encoder
from keras_nli.encoders.families import open_encoder
from keras_nli.encoders.weights import Collector
from keras_nli.errors import UserError
from keras_nli.exporting.transformers.card import model_card
from keras_nli.inference.engine import Engine
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.pretrained import open_pretrained
from keras_nli.inference.reference import awkward_pairs, check_close, on_cpu
from keras_nli.runs.folder import RunFolder
from keras_nli.storage import hub
from keras_nli.text.assets import TextAssets

# How Transformers' class names begin, by `model_type`.
_CLASSES = {
    "bart": "Bart",
    "bert": "Bert",
    "deberta-v2": "DebertaV2",
    "distilbert": "DistilBert",
    "modernbert": "ModernBert",
    "roberta": "Roberta",
    "xlm-roberta": "XLMRoberta",
}
# Keys of the encoder's config that describe its earlier head, precision or code.
_OUTDATED = {"num_labels", "_num_labels", "problem_type", "finetuning_task", "auto_map"}


def write_checkpoint(engine: Engine, target: Path) -> None:
    scorer, stored = engine.scorer, engine.provenance.stored
    assert isinstance(scorer, KerasScorer)
    layers = {layer.name for layer in scorer.model.layers if layer.weights}
    if layers != {"transformer", "hidden", "classes"} or not engine.uses_premise:
        raise UserError(
            f"Transformers has no class for {engine.name}, which is not a plain cross-encoder of "
            "pairs. Use --format onnx, or export a SavedModel."
        )
    source = stored.encoder_source() if isinstance(stored, RunFolder) else engine.name
    try:
        encoder = open_encoder(source).without_weights()
    except UserError as error:
        raise UserError(f"The export needs the config of the run's encoder. {error}") from None

    with storage.atomic(target) as folder:
        config = _config(encoder, scorer.model, engine.labels)
        storage.write_json(folder / hub.CONFIG, config)
        tensors = _tensors(encoder, scorer.model, engine.temperature)
        safetensors.numpy.save_file(tensors, folder / hub.WEIGHTS, metadata={"format": "pt"})
        storage.copy_permissions(folder / hub.CONFIG, folder / hub.WEIGHTS)  # It is made private.
        _write_tokenizer(folder, source, scorer.assets, config)
        storage.write_text(folder / "README.md", model_card(engine))
        del tensors
        _check(folder, engine)


def _config(encoder: Encoder, model: keras.Model, labels: list[str]) -> dict[str, Any]:
    config = hub.without_paths(hub.read(encoder.source, hub.CONFIG))
    return {
        **{key: value for key, value in config.items() if key not in _OUTDATED},
        **encoder.text.settings_of(model.get_layer("transformer")),
        **dict.fromkeys(["dtype", "torch_dtype"], "float32"),
        "architectures": [f"{_CLASSES[config['model_type']]}ForSequenceClassification"],
        "id2label": dict(enumerate(labels)),
        "label2id": {label: number for number, label in enumerate(labels)},
    }


def _tensors(encoder: Encoder, model: keras.Model, temperature: float) -> dict[str, np.ndarray]:
    tower, head = encoder.text.tensors_of(model.get_layer("transformer")), Collector()
    head.fill(encoder.head.modules_of(model.get_layer("hidden")))
    if encoder.config.get("model_type", str) == "bert":  # Its pooler counts as part of its tower.
        tower, head = tower | head.tensors, Collector()
    head.fill({encoder.head.classifier: model.get_layer("classes")})
    for part in ("weight", "bias"):
        head.tensors[f"{encoder.head.classifier}.{part}"] /= temperature
    named = {f"{encoder.family.prefix}.{name}": x for name, x in tower.items()} | head.tensors
    return {name: np.ascontiguousarray(x, np.float32) for name, x in named.items()}


def _write_tokenizer(folder: Path, source: str, assets: TextAssets, config: dict[str, Any]) -> None:
    """Write the tokenizer, so that Transformers' `truncation=True` cuts where `predict` does."""
    assert assets.tokenizer_json and assets.tokenizer
    storage.write_text(folder / hub.TOKENIZER, assets.tokenizer_json)
    settings = hub.without_paths(hub.read_optional(source, hub.TOKENIZER_CONFIG))
    if not settings:  # The family's own class would assume its usual tokenizer.
        segments = ["token_type_ids"] if config["model_type"] == "bert" else []
        settings = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_input_names": ["input_ids", *segments, "attention_mask"],
            "pad_token": _token(json.loads(assets.tokenizer_json), config.get("pad_token_id") or 0),
        }
    settings["model_max_length"] = assets.positions or assets.max_subwords
    storage.write_json(folder / hub.TOKENIZER_CONFIG, settings)


def _token(tokenizer: dict[str, Any], number: int) -> str:
    vocabulary = tokenizer["model"]["vocab"]
    if isinstance(vocabulary, list):
        vocabulary = {entry: place for place, (entry, _) in enumerate(vocabulary)}
    vocabulary |= {token["content"]: token["id"] for token in tokenizer.get("added_tokens", [])}
    return next(token for token, place in vocabulary.items() if place == number)


def _check(folder: Path, engine: Engine) -> None:
    """Open the folder as any checkpoint. That reads more of a long pair than a run may."""
    with console.recording():
        reloaded = on_cpu(Engine(open_pretrained(str(folder))))
    found, expected = (x.score(awkward_pairs()) for x in (reloaded, on_cpu(engine)))
    cut = list(expected.truncated)
    check_close(*(np.delete(x.probabilities, cut, axis=0) for x in (found, expected)))
