"""Turns a pretrained NLI cross-encoder into a run folder, once, in the cache."""

import re
from pathlib import Path

from keras_nli import storage
from keras_nli.console import notice
from keras_nli.encoders.checkpoint import Checkpoint
from keras_nli.encoders.tokenizers import with_pieces
from keras_nli.errors import UserError
from keras_nli.models import CrossEncoderOptions, Task, cross_encoder
from keras_nli.recipe.schema import Recipe
from keras_nli.runs.folder import Manifest, RunFolder
from keras_nli.storage import hub
from keras_nli.storage.cache import built
from keras_nli.text.tables import Tables
from keras_nli.text.vocabulary import RESERVED
from keras_nli.version import VERSION


def needs_converting(source: str | Path) -> bool:
    return not RunFolder(source).exists() and hub.is_encoder(source)


def find_run(source: str | Path) -> RunFolder:
    """The run folder of that path, or of that pretrained cross-encoder."""
    if not needs_converting(source):
        return RunFolder(source)
    checkpoint = Checkpoint(str(source))
    key = storage.fingerprint([VERSION, hub.checksum(checkpoint.source)])
    name = re.sub(r"[^\w.-]", "_", Path(source).name)[:80]
    folder = storage.cache_folder("pretrained") / f"{name}-{key[:12]}"
    return RunFolder(
        built(folder, key, lambda scratch: _write(RunFolder(scratch), checkpoint, key))
    )


def _write(run: RunFolder, checkpoint: Checkpoint, key: str) -> None:
    source, labels = checkpoint.source, checkpoint.labels
    if len(labels) < 2:
        raise UserError(
            f"{source} has no classification head, so it cannot answer until it is trained: "
            f"keras-nli fit cross_encoder_custom text.encoder={source} data.train=FILE"
        )
    notice(f"Converting {source}, whose labels are {', '.join(labels)}.")
    recipe = Recipe.model_validate(
        {"data": {"train": source}, "text": {"encoder": source}, "model": {"name": "cross_encoder"}}
    )
    tables = Tables(recipe.text.max_tokens, list(RESERVED), len(RESERVED), [])
    with_pieces(tables, checkpoint).save(run.tables_file)
    task = Task(len(labels), len(RESERVED), labels=labels, encoder=checkpoint)
    cross_encoder(task, CrossEncoderOptions()).save(run.model_file)
    run.write_recipe(recipe)
    manifest = Manifest(labels=labels, data={"text.encoder": key}, finished=True)
    manifest.tables_checksum = run.tables_checksum()
    run.write_manifest(manifest)
