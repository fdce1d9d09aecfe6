"""Holds what the server's routes share, and decides where each request's work runs."""

import io
from collections.abc import Callable
from typing import TypeVar

from PIL import Image

from keras_nli.console import recording
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.inference.engine import Engine
from keras_nli.inference.prediction import Prediction
from keras_nli.server.admission import Admission
from keras_nli.server.batcher import Batcher
from keras_nli.server.settings import Settings
from keras_nli.server.slicing import SHORT, SlicedEngine, cost
from keras_nli.server.turns import Turns

Result = TypeVar("Result")


class Service:
    """One served model, and the three lanes that use it side by side.

    Short requests have a lane of their own, so they never wait for a slice to end. So do single
    pairs with a photo or a long text. Everything else is a job that takes turns, slice by slice.
    """

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.admission = Admission(settings)
        self._short_requests, self._single_pairs = Batcher(engine), Batcher(engine)
        self._turns = Turns(settings.max_queue)

    async def predict(self, pairs: list[Pair]) -> list[Prediction]:
        if (total := cost(pairs)) <= SHORT:
            return await self._short_requests.predict(pairs, total)
        if len(pairs) == 1:
            return await self._single_pairs.predict(pairs, total)
        predictions, _ = await self.run_job(lambda engine: engine.answer(pairs))
        return predictions

    async def run_job(
        self, work: Callable[[Engine], Result], max_pairs: int | None = None
    ) -> tuple[Result, list[str]]:
        """Run `work` in turns with other jobs, and return its result and its notices."""

        def job() -> tuple[Result, list[str]]:
            with recording() as notices:
                return work(SlicedEngine(self.engine, max_pairs)), notices

        return await self._turns.run(job)

    async def warm_up(self) -> None:
        """Predict a few pairs, so that no client waits while the model's graphs are traced."""
        photo = None
        if self.engine.uses_photos:
            Image.radial_gradient("L").save(content := io.BytesIO(), "JPEG")
            photo = content.getvalue()
        pairs = [
            Pair("A man plays the guitar at a market.", "Someone makes music.", image=photo),
            Pair("Two dogs run.", "The café is closed."),
        ]
        for prediction in await self.predict(pairs):
            if prediction.error:
                raise UserError(f"The model could not answer its warm-up: {prediction.error}")
