"""What goes into a model and what comes out."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from siftline.documents.metadata import plain_metadata
from siftline.errors import InputError

MAX_DOCUMENT_BYTES = 64 * 2**20
MAX_NAME_LENGTH = 320  # of a user or an author: the longest mail address
SPAM_LABELS = ("spam", "junk")
"""The labels of unwanted mail, whose senders try to get it past the filter."""

Status = Literal["sure", "unsure", "untrained"]


class Document(
    Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """A plain `text` or the `raw` bytes of a mail.

    The `id` is echoed in the verdict. The `user` is whose document it is, such as a mailbox.
    The `metadata` counts beside the text: strings, numbers, booleans and lists of them, by name.
    """

    text: str | None = None
    raw: bytes | None = None
    id: str | None = None
    user: str | None = None
    metadata: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.raw is None and isinstance(self.text, str):
            size = len(self.text)
        elif self.text is None and isinstance(self.raw, bytes):
            size = len(self.raw)
        else:
            raise InputError("a document needs exactly one of text (a string) and raw (bytes)")
        if size > MAX_DOCUMENT_BYTES:
            raise InputError(f"the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
        id: object = self.id
        if id is not None and not isinstance(id, str):
            if not isinstance(id, int):
                raise InputError(f"an id must be a string, not {type(id).__name__}")
            force_setattr(self, "id", str(id))  # as in a record
        if self.user is not None:
            force_setattr(self, "user", canonical_user(self.user))
        if self.metadata is not None:
            force_setattr(self, "metadata", plain_metadata(self.metadata) or None)

    def __hash__(self) -> int:
        return hash((self.text, self.raw, self.id, self.user, repr(self.metadata)))

    @property
    def size(self) -> int:
        """Its bytes, or the characters of its text."""
        return len(self.raw or self.text or "")


def canonical_user(user: str) -> str | None:
    """The one spelling of a user: no blanks around it, and a mail address in lower case.

    Other names keep their case, since two tenants' ids may differ in nothing else. A blank name
    is no user.
    """
    if not isinstance(user, str):
        raise InputError(f"a user must be a string, not {type(user).__name__}")
    name = user.strip()
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"a user's name has at most {MAX_NAME_LENGTH} printable characters")
    return (name.lower() if "@" in name else name) or None


class Reason(Struct, frozen=True):
    """A word or other feature, and its share of the score."""

    feature: str
    weight: float


class Explanation(Struct, frozen=True):
    """Why `label` beat the runner-up `over`.

    `score` is the log of the ratio of their probabilities. The weights of `supporting` and
    `opposing`, the `personal` share from the user's own labels and the `remainder` add up to it.
    """

    label: str
    over: str
    score: float
    supporting: list[Reason]
    opposing: list[Reason]
    remainder: float
    personal: float = 0.0


class ModelVersion(Struct, frozen=True, gc=False):
    """How much of the journal the model had read."""

    position: int


class Verdict(Struct, omit_defaults=True, gc=False):
    """A model's answer. `label` is None unless `status` is "sure".

    With `multilabel`, `labels` has the sure ones, likeliest first, and `label` the first of them.
    """

    id: str | None
    label: str | None
    status: Status
    probabilities: dict[str, float]
    language: str | None
    model: ModelVersion
    explanation: Explanation | None = None
    labels: list[str] | None = None
