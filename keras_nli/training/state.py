"""Tracks training's progress, with the learning-rate schedule, loss scaling and early stopping."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from keras_nli.errors import UserError
from keras_nli.recipe.schema import Train

_STEPS_BEFORE_DOUBLING = 2000
_WARM_UP = 0.05
# A loss is still falling if it is below this share of its earlier value.
_FALLING = 0.99


class Scores(NamedTuple):
    """An epoch's result. `score` is the validation set's `train.metric`."""

    score: float
    validation_loss: float
    training_loss: float


class Verdict(Enum):
    """What becomes of an epoch's weights."""

    BETTER = auto()  # They have the highest score so far.
    LOWER_LOSS = auto()  # They tie for the highest score, with a lower validation loss.
    GO_ON = auto()
    ROLL_BACK = auto()

    @property
    def is_best(self) -> bool:
        return self in (Verdict.BETTER, Verdict.LOWER_LOSS)


@dataclass
class State:
    """The loop's counters, which are saved with every checkpoint.

    Attributes:
        epoch: The epochs completed.
        batch: The batches completed in the current epoch.
        setbacks: The epochs without improvement that count against `train.patience`.
        best_loss: The best epoch's validation loss. It is 0 in a checkpoint that did not record it.
        last_training_loss: The previous epoch's training loss, or 0 likewise.
        stopped: Whether a callback has ended training.
        kept_start: Whether the run ended with the answer that it started from, uncorrected.
        loss_scale: What float16 training multiplies the loss by, so that gradients do not vanish.
        sums: The sums of this epoch's metrics so far, weighted by batch size.
    """

    epoch: int = 0
    batch: int = 0
    step: int = 0
    seconds: float = 0.0
    setbacks: int = 0
    best_score: float = -1.0
    best_loss: float = 0.0
    best_epoch: int = 0
    last_training_loss: float = 0.0
    stopped: bool = False
    temperature: float = 1.0
    kept_start: bool = False
    loss_scale: float = 1.0
    sums: dict[str, float] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def start(cls, settings: Train) -> "State":
        return cls(loss_scale=2.0**15 if settings.precision == "mixed_float16" else 1.0)

    def rate(self, settings: Train, batches: int) -> float:
        """The next step's learning rate, where an epoch has that many batches."""
        decays = self.step // settings.decay_steps if settings.decay_steps else self.epoch
        rate = settings.learning_rate * settings.decay_rate**decays
        if settings.schedule == "linear":
            steps = min(settings.epochs * batches, settings.max_steps or math.inf)
            done = min((self.step + 0.5) / steps, 1)
            return rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        return rate * 0.5**self.setbacks if settings.schedule == "halve_and_roll_back" else rate

    def finished(self, settings: Train) -> bool:
        return self.batch == 0 and (
            self.stopped
            or self.epoch >= settings.epochs
            or self.step >= (settings.max_steps or math.inf)
            or self.setbacks >= (settings.patience or math.inf)
        )

    def after_step(self, figures: dict[str, float], pairs: int, settings: Train) -> None:
        """Count a step, whose `figures` lose their `gradient_norm`, and adjust the loss scale."""
        overflow = not math.isfinite(figures.pop("gradient_norm"))
        if not math.isfinite(figures["loss/total"]) or (overflow and self.loss_scale <= 1):
            raise self.diverged()
        self.step, self.batch = self.step + 1, self.batch + 1
        if overflow:
            self.loss_scale /= 2
        elif settings.precision == "mixed_float16" and self.step % _STEPS_BEFORE_DOUBLING == 0:
            self.loss_scale *= 2
        for name, value in {**figures, "pairs": 1}.items():
            self.sums[name] = self.sums.get(name, 0.0) + value * pairs

    def diverged(self) -> UserError:
        kept = f"The best model, of epoch {self.best_epoch}, is intact. " if self.best_epoch else ""
        return UserError(
            f"The loss or its gradient became NaN or infinite after step {self.step:,}. {kept}"
            "Train again in another --out, with a lower train.learning_rate or train.clip_norm."
        )

    def means(self) -> dict[str, float]:
        return {name: x / self.sums["pairs"] for name, x in self.sums.items() if name != "pairs"}

    def after_epoch(self, scores: Scores, settings: Train) -> Verdict:
        """Compare an epoch with the best one, and count it against the patience if it is worse.

        On a small validation set the score moves in large steps, and often ties while the model is
        still learning. So a tie is no setback while either loss is still falling.
        """
        self.epoch, self.batch, self.sums = self.epoch + 1, 0, {}
        rolls_back = settings.schedule == "halve_and_roll_back"
        better, tied = scores.score > self.best_score, scores.score == self.best_score
        still_learning = scores.training_loss < _FALLING * self.last_training_loss
        self.last_training_loss = scores.training_loss

        if better or (tied and scores.validation_loss < _FALLING * self.best_loss):
            self.best_score, self.best_loss = scores.score, scores.validation_loss
            self.best_epoch = self.epoch
            if not rolls_back:  # With roll-backs, as in ESIM, the count never resets.
                self.setbacks = 0
            return Verdict.BETTER if better else Verdict.LOWER_LOSS
        if tied and (still_learning or rolls_back):
            return Verdict.GO_ON
        self.setbacks += 1
        return Verdict.ROLL_BACK if rolls_back else Verdict.GO_ON
