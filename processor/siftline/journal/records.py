"""The records of a journal. Each is self-contained."""

from msgspec import DecodeError, Struct, msgpack

from siftline.documents import Document
from siftline.errors import InputError, StateError

MAX_LABEL_LENGTH = 100
RECORD_FORMAT = b"\x01"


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


class Retraction(Struct, frozen=True, kw_only=True, tag="retraction"):
    """Takes back the matching records from position `start` up to, and without, `end`.

    With `identities` it is a forget: those documents' labels and samples are also erased.
    """

    by: str | None = None
    since: float | None = None
    until: float | None = None
    identities: frozenset[bytes] = frozenset()
    start: int = 0
    end: int = 0
    sources: tuple[str, ...] = ()
    """The sources of the erased labels, so that a redelivery does not bring them back."""
    time: float = 0.0

    def matches(self, record: Label | Sample) -> bool:
        if self.identities:
            return record.identity in self.identities
        return (
            isinstance(record, Label)
            and self.by in (None, record.by)
            and (self.since is None or record.time >= self.since)
            and (self.until is None or record.time < self.until)
        )


class Cut(Struct, frozen=True, kw_only=True, tag="cut"):
    """A base snapshot stands for all before `position`; later retractions stop there."""

    position: int
    imported: bool = False
    time: float = 0.0


Record = Label | Sample | Retraction | Cut

_decoder: msgpack.Decoder[Record] = msgpack.Decoder(Record)


def encode(record: Record) -> bytes:
    return RECORD_FORMAT + msgpack.encode(record)


def decode(stored: bytes, position: int) -> Record:
    """Raises StateError: passing over a record would give this reader a model of its own."""
    if stored[:1] != RECORD_FORMAT:
        raise StateError(f"journal record {position} is not in a format that this version reads")
    try:
        return _decoder.decode(memoryview(stored)[1:])
    except (DecodeError, ValueError) as error:
        raise StateError(f"journal record {position} is damaged: {error}") from error


def canonical_label(label: str) -> str:
    """The one spelling of a label: `Spam` and `spam ` are `spam`."""
    if not isinstance(label, str):
        raise InputError(f"a label must be a string, not {type(label).__name__}")
    name = " ".join(label.split()).lower()
    if not name or len(name) > MAX_LABEL_LENGTH or not name.isprintable():
        raise InputError(f"a label needs 1 to {MAX_LABEL_LENGTH} printable characters")
    return name
