"""Given to a command as `--plugin`: it downloads the stand-ins, and skips most of VGG19's work.

The file that the environment variable REHEARSAL names holds the server's address and the stand-ins'
checksums. Files beside it get VGG19's seconds a photo, and the time of each training step.
"""

import json
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_nli.console import notice
from keras_nli.data.catalogue import CATALOGUE
from keras_nli.images.features import FeatureStore
from keras_nli.training.state import State

_FILE = Path(os.environ["REHEARSAL"])
_SETTINGS = json.loads(_FILE.read_text(encoding="utf-8"))

Network = Callable[[tf.Tensor], tf.Tensor]


def _note(suffix: str, seconds: float) -> None:
    with _FILE.with_suffix(suffix).open("a", encoding="utf-8") as file:
        print(seconds, file=file)


def _redirect_downloads() -> None:
    """Names that have no stand-in are removed, so that no other server can be asked."""
    entries = dict(CATALOGUE)
    CATALOGUE.clear()
    for name, entry in entries.items():
        file = entry.download.name
        if checksum := _SETTINGS["checksums"].get(file):
            url = f"{_SETTINGS['server']}/{file}"
            download = replace(entry.download, url=url, checksum=checksum, mirror=None)
            CATALOGUE[name] = replace(entry, download=download)


def _sampled(network: Network) -> Network:
    """Time the network on the first photos, and repeat a photo's features for the rest."""
    done: list[tf.Tensor] = []
    started, is_timed = 0.0, False

    def regions(pixels: tf.Tensor) -> tf.Tensor:
        nonlocal started, is_timed
        started = started or time.monotonic()
        if is_timed:
            return tf.stack(done[: len(pixels)])
        features = network(pixels)
        done.extend(tf.unstack(features))
        # Another thread's batch may be nearly done, so this errs on the slow side.
        if len(done) >= _SETTINGS["timed_photos"] and not is_timed:
            is_timed = True
            _note(".photos", (time.monotonic() - started) / len(done))
        return features

    return regions


def _sample_backbones() -> None:
    start = FeatureStore.__init__

    def start_sampled(store: FeatureStore, *arguments: Any, **options: Any) -> None:
        start(store, *arguments, **options)
        store._regions = _sampled(store._regions)

    FeatureStore.__init__ = start_sampled  # type: ignore[method-assign, assignment]


def _time_steps() -> None:
    after_step = State.after_step

    def timed(*arguments: Any) -> None:
        _note(".steps", time.monotonic())
        after_step(*arguments)

    State.after_step = timed  # type: ignore[method-assign, assignment]


_redirect_downloads()
_sample_backbones()
_time_steps()
# Importing this started TensorFlow, which a command does later, while it shows its progress.
notice(f"The downloads are stand-ins, from {_SETTINGS['server']}.")
