"""Holds the server's settings and limits. The command reads its defaults here, without FastAPI."""

from dataclasses import dataclass

from keras_nli.classification.defaults import SHORTLIST_ENCODER

MEGABYTE = 2**20


@dataclass(frozen=True)
class Settings:
    """What the model is called, who may ask it, and the limits past which a request is refused.

    Attributes:
        name: The model's name in `/v1/models/NAME`.
        allowed_hosts: The names under which a proxy or a network offers the server, each as a
            host's name with or without a port.
        max_body_bytes: The size of one request's body, after any decompression.
        max_rows: The rows of one request.
        max_queue: The requests that are waiting or are being answered.
        max_idle_seconds: The time that a client may take over its headers, or pause in its body.
        max_body_seconds: The time that a client may take to send a body, or to read an answer.
        max_stop_seconds: The time that requests have to finish once the server is told to stop.
        max_explained_characters: The length of each sentence that is explained. Occlusion scores
            the pair once for each word, so its cost grows with the square of the length.
        max_document_characters: The length of one request's documents together.
        max_passages: The number of passages that they are given in.
        max_claim_characters: The length of one request's claims and questions together.
        shortlist_encoder: The sentence encoder of /classify, loaded when a request first needs it.
    """

    name: str = "nli"
    allowed_hosts: tuple[str, ...] = ()
    max_body_bytes: int = 16 * MEGABYTE
    max_rows: int = 256
    max_queue: int = 256
    max_idle_seconds: float = 10
    max_body_seconds: float = 60
    max_stop_seconds: float = 5
    max_explained_characters: int = 500
    max_document_characters: int = 1_000_000
    max_passages: int = 10_000
    max_claim_characters: int = 200_000
    shortlist_encoder: str = SHORTLIST_ENCODER

    @property
    def max_pairs(self) -> int:
        """The pairs that one request to /classify may make, and the sentences of one to /verify."""
        return 4 * self.max_rows

    @property
    def max_queue_bytes(self) -> int:
        """The total size of the bodies in the server."""
        return 16 * self.max_body_bytes
