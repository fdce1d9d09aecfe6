"""Tracks training's progress, with the learning-rate schedule, loss scaling and early stopping."""

import math
from dataclasses import dataclass, field
from typing import Any

from keras_nli.errors import UserError
from keras_nli.recipe.schema import Train

_STEPS_BEFORE_DOUBLING = 2000
_WARM_UP = 0.05


@dataclass
class State:
    """The loop's counters, which are saved with every checkpoint.

    Attributes:
        epoch: The epochs completed.
        batch: The batches completed in the current epoch.
        setbacks: The epochs without improvement that count against `train.patience`.
        loss_scale: What float16 training multiplies the loss by, so that gradients do not vanish.
        sums: The sums of this epoch's metrics so far, weighted by batch size.
    """

    epoch: int = 0
    batch: int = 0
    step: int = 0
    seconds: float = 0.0
    setbacks: int = 0
    best_score: float = -1.0
    best_epoch: int = 0
    temperature: float = 1.0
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
            self.epoch >= settings.epochs
            or self.step >= (settings.max_steps or math.inf)
            or self.setbacks >= (settings.patience or math.inf)
        )

    def after_step(self, figures: dict[str, float], pairs: int, settings: Train) -> None:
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
            "Train again with a lower train.learning_rate, or with train.clip_norm."
        )

    def means(self) -> dict[str, float]:
        return {name: x / self.sums["pairs"] for name, x in self.sums.items() if name != "pairs"}

    def after_epoch(self, score: float, settings: Train) -> str:
        """Returns what to do with the weights: "keep" as the best, "roll back", or "go on"."""
        self.epoch, self.batch, self.sums = self.epoch + 1, 0, {}
        rolls_back = settings.schedule == "halve_and_roll_back"
        if score > self.best_score:
            self.best_score, self.best_epoch = score, self.epoch
            # With roll-backs, as in ESIM, the count never resets.
            self.setbacks = self.setbacks if rolls_back else 0
            return "keep"
        if rolls_back and score == self.best_score:
            return "go on"
        self.setbacks += 1
        return "roll back" if rolls_back else "go on"
