"""Writes scalars and attention pictures for TensorBoard."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from keras_nli.explanation.tensorboard_images import draw_cards
from keras_nli.inference.inspection import Sample


class Summaries:
    """Writes each split's summaries to its own subfolder, which TensorBoard shows as a run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._writers: dict[str, tf.summary.SummaryWriter] = {}

    def scalars(self, split: str, figures: Mapping[str, float], step: int) -> None:
        with self._writing(split):
            for name, value in figures.items():
                tf.summary.scalar(name, value, step)

    def pictures(self, samples: Sequence[Sample], step: int) -> None:
        with self._writing("validation"):
            for number, sample in enumerate(samples, 1):
                for tag, pixels in draw_cards(sample, f"pair_{number}").items():
                    tf.summary.image(tag, pixels[None], step)

    @contextmanager
    def _writing(self, split: str) -> Iterator[None]:
        try:
            if split not in self._writers:
                self._writers[split] = tf.summary.create_file_writer(str(self.folder / split))
            with self._writers[split].as_default():
                yield
            self._writers[split].flush()
        except tf.errors.OpError as error:
            raise OSError(f"{self.folder} cannot be written: {error.message}") from None
