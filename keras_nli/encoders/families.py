"""Opens an encoder with the parts of its family."""

from keras_nli.encoders.bart import BART
from keras_nli.encoders.bert import BERT
from keras_nli.encoders.config import Config
from keras_nli.encoders.deberta import DEBERTA
from keras_nli.encoders.distilbert import DISTILBERT
from keras_nli.encoders.encoder import Encoder, Family
from keras_nli.encoders.modernbert import MODERNBERT
from keras_nli.encoders.roberta import ROBERTA
from keras_nli.encoders.weights import Weights
from keras_nli.errors import UserError

# By the config's `model_type`.
FAMILIES: dict[str, Family] = {
    "bart": BART,
    "bert": BERT,
    "deberta-v2": DEBERTA,
    "distilbert": DISTILBERT,
    "modernbert": MODERNBERT,
    "roberta": ROBERTA,
    "xlm-roberta": ROBERTA,
}


def open_encoder(source: str) -> Encoder:
    """Read and check an encoder's config. Its weights are downloaded when they are first needed.

    `source` is `hf://OWNER/NAME`, or any other form that `storage.hub` describes.
    """
    config = Config(source)
    if (kind := config.get("model_type", str)) not in FAMILIES:
        raise UserError(f"{source} is a '{kind}' model, not one of {', '.join(FAMILIES)}.")
    family = FAMILIES[kind]
    return Encoder(family, config, Weights(source, family.prefix))
