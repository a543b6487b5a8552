"""The records of a journal, and their stored form.

A stored record is a byte that names its format, and then MessagePack. A reader stops at a format,
a kind of record or a field that it does not know, and fields at their default are left out. So a
later version can add fields and kinds to format 2: only the records that use them stop an earlier
reader.
"""

from operator import attrgetter

from msgspec import DecodeError, Struct, ValidationError, msgpack
from msgspec.structs import replace

from siftline.documents import Document
from siftline.documents.labels import is_one_class, split_labels
from siftline.errors import StateError

_FORMATS = FORMAT_1, FORMAT_2 = b"\x01", b"\x02"
NO_USER = ""
"""In a retraction's `user`: only the documents that belong to nobody."""

_format_2_fields = attrgetter(*{*Document.__struct_fields__} - {"text", "raw", "id"})
_UNKNOWN = "journal record {} is not in a format that this version reads"


class _Stored(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    time: float = 0.0
    """When Siftline received it, as Unix time."""


class Label(_Stored, frozen=True, kw_only=True, tag="label"):
    """A document and the class that somebody gave it."""

    document: Document
    identity: bytes
    label: str
    by: str = ""
    source: str | None = None
    """Where the feedback came from, if it can be delivered twice: equal sources count once."""

    @property
    def user(self) -> str | None:
        return self.document.user

    @property
    def id(self) -> str | None:
        return self.document.id

    def as_repeat(self) -> "Repeat":
        """The same label without its document."""
        return Repeat(
            identity=self.identity,
            user=self.user,
            id=self.id,
            label=self.label,
            by=self.by,
            source=self.source,
            time=self.time,
        )


class Repeat(_Stored, frozen=True, kw_only=True, tag="repeat"):
    """A label that its document already had, stored without the document. It teaches nothing.

    With an empty `label` it only marks its source as delivered.
    """

    identity: bytes = b""
    user: str | None = None
    id: str | None = None
    label: str = ""
    by: str = ""
    source: str | None = None

    def with_document(self, document: Document) -> Label:
        """The whole label, given another record's copy of the document."""
        return Label(
            document=replace(document, id=self.id),
            identity=self.identity,
            label=self.label,
            by=self.by,
            source=self.source,
            time=self.time,
        )


class Completion(_Stored, frozen=True, kw_only=True, tag="completion"):
    """Puts a whole label in the place of the repeat at `position`.

    It is written when the label before that repeat is taken back, so that the repeat now counts.
    """

    position: int
    label: Label


class Retraction(_Stored, frozen=True, kw_only=True, tag="retraction"):
    """Takes back the labels that match all given filters, from position `start` up to `end`."""

    by: str | None = None
    user: str | None = None
    label: str | None = None
    since: float | None = None
    until: float | None = None
    identities: frozenset[bytes] = frozenset()
    erase: bool | None = None
    """True for a forget and False for an undo. Unset, it is a forget if it has `identities`."""
    keeps_rest: bool = False
    """Whether it only takes the class `label` out of the lists that have it."""
    start: int = 0
    end: int = 0
    base: int | None = None
    """The position of a base snapshot that it also changes, or before which it erases."""
    sources: tuple[str, ...] = ()
    """The sources of the erased labels, so that a redelivery does not bring them back."""

    @property
    def erases(self) -> bool:
        return bool(self.identities) if self.erase is None else self.erase

    @property
    def filters(self) -> set[str]:
        """The names of the filters that are given."""
        names = ("by", "user", "label", "since", "until")
        given = {name for name in names if getattr(self, name) is not None}
        return given | {"identities"} if self.identities else given

    def matches(self, label: Label | Repeat) -> bool:
        return (
            (not self.identities or label.identity in self.identities)
            and self.by in (None, label.by)
            and self.user in (None, label.user or NO_USER)
            and (self.label is None or self.label in split_labels(label.label))
            and (self.since is None or label.time >= self.since)
            and (self.until is None or label.time < self.until)
        )


class Relabel(_Stored, frozen=True, kw_only=True, tag="relabel"):
    """Makes the labels `old` from position `start` up to `end` count as `new`."""

    old: str
    new: str
    start: int = 0
    end: int = 0
    base: int | None = None
    """The position of a base snapshot whose class it also renames."""


class Cut(_Stored, frozen=True, kw_only=True, tag="cut"):
    """A base snapshot stands for all before `position`; later retractions stop there."""

    position: int
    imported: bool = False


class Sample(_Stored, frozen=True, kw_only=True, tag="sample"):
    """What format 1 kept of an unlabelled document. It teaches nothing, and gets erased."""

    identity: bytes
    fingerprint: str
    ids: bytes


Record = Label | Repeat | Completion | Retraction | Relabel | Cut | Sample
FILLER = Sample(identity=b"", fingerprint="", ids=b"")
"""Holds a position and means nothing, to readers of either format."""

_decoder: msgpack.Decoder[Record] = msgpack.Decoder(Record)


def encode(record: Record) -> bytes:
    """The record in format 1 if that says all of it, so that older workers can read it too."""
    return (FORMAT_1 if _fits_format_1(record) else FORMAT_2) + msgpack.encode(record)


def decode(stored: bytes, position: int) -> Record:
    """Raises StateError: passing over a record would give this reader a model of its own."""
    if stored[:1] not in _FORMATS:
        raise StateError(_UNKNOWN.format(position))
    try:
        return _decoder.decode(memoryview(stored)[1:])
    except ValidationError as error:
        raise StateError(f"{_UNKNOWN.format(position)}: {error}") from error
    except (DecodeError, ValueError) as error:
        raise StateError(f"journal record {position} is damaged: {error}") from error


def identity_of(record: Record) -> bytes:
    """The identity of the document that a record is about, or no bytes."""
    return getattr(record.label if isinstance(record, Completion) else record, "identity", b"")


def document_size(label: Label | Repeat) -> int:
    return label.document.size if isinstance(label, Label) else 0


def _fits_format_1(record: Record) -> bool:
    """Readers of format 1 ignore the fields that they do not know, so it must have none."""
    if isinstance(record, Label):
        return not any(_format_2_fields(record.document)) and is_one_class(record.label)
    if isinstance(record, Retraction):
        known = {"identities"} if record.erases else {"by", "since", "until"}
        return record.base is None and record.filters <= known
    return isinstance(record, Cut | Sample)
