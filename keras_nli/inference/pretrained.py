"""Opens a pretrained NLI cross-encoder, or SigLIP, as a scorer, straight from its own files."""

from keras_nli.backend.precision import dtype_policy
from keras_nli.backend.threads import share_cores
from keras_nli.console import notice
from keras_nli.encoders.encoder import Encoder
from keras_nli.encoders.families import open_encoder
from keras_nli.encoders.siglip import Siglip, is_siglip
from keras_nli.encoders.tokenizers import with_tokenizer
from keras_nli.errors import UserError
from keras_nli.inference.dual_encoder import DualEncoderScorer
from keras_nli.inference.keras_scorer import KerasScorer
from keras_nli.inference.keras_towers import KerasTowers
from keras_nli.inference.scorer import Scorer
from keras_nli.models import CrossEncoderOptions, Task, cross_encoder
from keras_nli.text.assets import TextAssets


def open_pretrained(source: str, cache_photos: bool = False) -> Scorer:
    """The scorer of `hf://OWNER/NAME`, or of a folder in the same layout."""
    if is_siglip(source):
        share_cores(ways=1)  # One batch runs at a time.
        checkpoint = Siglip(source)
        settings = checkpoint.sentence_settings()
        return DualEncoderScorer(KerasTowers(checkpoint), settings, keep=cache_photos)
    share_cores()
    encoder = open_encoder(source)
    # Before the labels, which may need the weights, so that a bad tokenizer costs no download.
    assets = with_tokenizer(TextAssets(encoder.max_length), source, encoder.max_length)
    _check_head(encoder)
    task = Task(
        classes=len(encoder.head.labels), words=0, labels=encoder.head.labels, encoder=encoder
    )
    with dtype_policy("float32"):
        model = cross_encoder(task, CrossEncoderOptions())
    return KerasScorer(model, assets.within_budget(), encoder.head.labels)


def _check_head(encoder: Encoder) -> None:
    source, labels = encoder.source, encoder.head.labels
    how_to_train = f"keras-nli fit cross_encoder_custom text.encoder={source} data.train=FILE"
    if not labels:
        raise UserError(
            f"{source} has no classification head, so it cannot answer until it is trained: "
            f"{how_to_train}"
        )
    if len(labels) == 1:
        raise UserError(
            f"The head of {source} gives one score, as a model for ranking or similarity does, and "
            f"not the probabilities of classes. To train a new head on it: {how_to_train}"
        )
    if encoder.head.is_unnamed:
        notice(
            f"{source} does not say what its classes mean, and calls them {', '.join(labels)}. "
            f"{encoder.head.how_to_name}"
        )
