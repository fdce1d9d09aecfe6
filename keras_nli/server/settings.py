"""Holds the server's settings and limits. The command reads its defaults here, without FastAPI."""

from dataclasses import dataclass

from keras_nli.classification.defaults import SHORTLIST_ENCODER

MEGABYTE = 2**20


@dataclass(frozen=True)
class Settings:
    """What the model is called, and the sizes past which a request is refused.

    Attributes:
        name: The model's name in `/v1/models/NAME`.
        max_body_bytes: The size of one request's body, after any decompression.
        max_rows: The rows of one request, and of one batch of merged requests.
        max_queue: The requests that are being received, are waiting or are being answered.
        max_body_seconds: The time that a client may take to send its body.
        max_explained_characters: The length of each sentence that is explained. Occlusion scores
            the pair once for each word, so its cost grows with the square of the length.
        shortlist_encoder: The sentence encoder of /classify, loaded when a request first needs it.
    """

    name: str = "nli"
    max_body_bytes: int = 16 * MEGABYTE
    max_rows: int = 256
    max_queue: int = 256
    max_body_seconds: float = 60
    max_explained_characters: int = 500
    shortlist_encoder: str = SHORTLIST_ENCODER

    @property
    def max_pairs(self) -> int:
        """The pairs that one request to /classify or /verify may make of its rows."""
        return 4 * self.max_rows

    @property
    def max_queue_bytes(self) -> int:
        """The total size of the bodies in the queue."""
        return 16 * self.max_body_bytes
