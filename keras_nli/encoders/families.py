"""Opens an encoder with the class of its family."""

from keras_nli.encoders.bart import Bart
from keras_nli.encoders.bert import Bert
from keras_nli.encoders.config import Config
from keras_nli.encoders.deberta import Deberta
from keras_nli.encoders.distilbert import DistilBert
from keras_nli.encoders.encoder import Encoder
from keras_nli.encoders.modernbert import ModernBert
from keras_nli.encoders.roberta import Roberta
from keras_nli.errors import UserError

# By the config's `model_type`.
FAMILIES: dict[str, type[Encoder]] = {
    "bart": Bart,
    "bert": Bert,
    "deberta-v2": Deberta,
    "distilbert": DistilBert,
    "modernbert": ModernBert,
    "roberta": Roberta,
    "xlm-roberta": Roberta,
}


def open_encoder(source: str, shape_only: bool = False) -> Encoder:
    """Read and check an encoder's config. Its weights are downloaded when they are first needed.

    Args:
        source: `hf://OWNER/NAME`, or any other form that `storage.hub` describes.
        shape_only: Leave the layers that it makes unfilled, and never download the weights.
    """
    config = Config(source)
    if (kind := config.get("model_type", str)) not in FAMILIES:
        raise UserError(f"{source} is a '{kind}' model, not one of {', '.join(FAMILIES)}.")
    return FAMILIES[kind](config, shape_only)
