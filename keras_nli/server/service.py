"""Holds what the server's routes share: one model, its worker, its queue and its settings."""

import io
from typing import TYPE_CHECKING

from PIL import Image

from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.server.admission import Admission
from keras_nli.server.settings import Settings
from keras_nli.server.worker import Worker

if TYPE_CHECKING:
    from keras_nli import Predictor


class Service:
    """One served model.

    Attributes:
        inputs: The names of a request's inputs, which are those of the SavedModel's signature.
    """

    def __init__(self, predictor: "Predictor", settings: Settings) -> None:
        self.predictor, self.settings = predictor, settings
        self.admission = Admission(settings)
        self.worker = Worker(predictor, settings.max_rows)
        self.inputs = ["premise", "hypothesis"] if predictor.uses_premise else ["hypothesis"]
        if predictor.uses_photos:
            self.inputs.append("image")

    async def warm_up(self) -> None:
        """Predict a few pairs, so that no client waits while the model's graphs are traced."""
        photo = None
        if self.predictor.uses_photos:
            Image.radial_gradient("L").save(content := io.BytesIO(), "JPEG")
            photo = content.getvalue()
        pairs = [
            Pair("A man plays the guitar at a market.", "Someone makes music.", image=photo),
            Pair("Two dogs run.", "The café is closed."),
        ]
        for prediction in await self.worker.predict(pairs):
            if prediction.error:
                raise UserError(f"The model could not answer its warm-up: {prediction.error}")
