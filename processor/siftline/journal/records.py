"""The records of a journal. Each is self-contained."""

from msgspec import Struct

from siftline.documents import Document
from siftline.errors import InputError

MAX_LABEL_LENGTH = 100


class Label(Struct, frozen=True, kw_only=True, tag="label"):
    """Somebody's word on a document."""

    document: Document
    identity: bytes
    label: str
    by: str = ""
    time: float = 0.0
    source: str | None = None
    """Where the feedback came from, if it can be delivered twice: equal sources count once."""


class Sample(Struct, frozen=True, kw_only=True, tag="sample"):
    """The feature ids of an unlabelled document, for the pipeline with this fingerprint."""

    identity: bytes
    fingerprint: str
    ids: bytes
    """Little-endian 32-bit numbers."""
    time: float = 0.0


def canonical_label(label: str) -> str:
    """The one spelling of a label: `Spam` and `spam ` are `spam`."""
    if not isinstance(label, str):
        raise InputError(f"a label must be a string, not {type(label).__name__}")
    name = " ".join(label.split()).lower()
    if not name or len(name) > MAX_LABEL_LENGTH or not name.isprintable():
        raise InputError(f"a label needs 1 to {MAX_LABEL_LENGTH} printable characters")
    return name
