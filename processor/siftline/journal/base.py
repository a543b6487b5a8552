"""What the SQLite journal and the Kafka one have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import TypeVar

from msgspec import Struct

from siftline.errors import StateError
from siftline.journal.memos import MemoStore
from siftline.journal.records import Completion, Label, Record, Repeat

PAGE_RECORDS = 1024
POLL_RECORDS = 256
"""Fewer, since verdicts wait while a page is learned."""
PAGE_BYTES = 4 * 2**20

LESSONS = (Label, Repeat)
"""For `isinstance` in long loops, where `Label | Repeat` would make a new object each time."""
TAG = slice(2, 13)
"""Where a stored record starts to name its kind: after its format and its number of fields."""
LESSON_TAGS = (b"\xa4type\xa5label", b"\xa4type\xa6repea")

Item = TypeVar("Item")
Entry = tuple[int, Record | None]
"""A position and its record. None holds a position and means nothing."""


class UnavailableError(StateError):
    """The journal or the snapshots cannot be reached or written now; a later try may work."""


class RemainingCopy(Struct, frozen=True):
    """A place that may still hold what was forgotten."""

    place: str
    until: float | None
    """The Unix time by which it goes by itself; None if it does not, or that is not known."""


class Journal(ABC):
    """Records at rising positions, with gaps only where some were erased or trimmed.

    `poll` belongs to one thread at a time; the rest may be called from any. A call that blocks
    raises UnavailableError when it gives up.
    """

    id: str
    """Differs between a journal and a new one in the same place. Empty while there is none."""
    max_record_bytes: int
    place: str
    """Where it is, for messages."""
    known_end: int = 0
    """The end as `poll` last saw it."""

    @cached_property
    def memos(self) -> MemoStore:
        return MemoStore()

    @abstractmethod
    def append(self, records: Sequence[Record]) -> int:
        """Block until the records are durable, in order; return the position after the last."""

    @abstractmethod
    def span(self) -> range:
        """From the first position that is not trimmed to that of the next record. Blocks."""

    @abstractmethod
    def read(self, start: int, end: int) -> Iterator[list[Entry]]:
        """The entries from `start` up to `end`, in pages of bounded size. Blocks."""

    @abstractmethod
    def amendments(self, start: int, end: int) -> Iterator[Entry]:
        """Like `entries`, but it passes over labels and repeats without decoding them. Blocks."""

    @abstractmethod
    def poll(self, start: int) -> list[Entry]:
        """A page from `start` on, if one is at hand. Never waits."""

    @abstractmethod
    def erase(self, positions: Collection[int]) -> None:
        """Remove the bytes of these records. Other records keep their positions. Blocks."""

    @abstractmethod
    def trim(self, start: int) -> None:
        """Remove all before `start`. Blocks. Raises StateError if trimming is not allowed."""

    @abstractmethod
    def close(self) -> None: ...

    def entries(self, start: int, end: int) -> Iterator[Entry]:
        for page in self.read(start, end):
            yield from page

    def concerning(self, span: range, name: str | None, identities: Set[bytes]) -> Iterator[Entry]:
        """At least all entries about these documents or, without any, about those that have a
        record with this name as its author, user or id. Blocks."""
        return self.entries(span.start, span.stop)

    def finish_erasing(self) -> None:  # noqa: B027
        """To be called a minute or more after any process has erased records. Blocks."""

    def remaining_copies(self, erasing: bool) -> list[RemainingCopy]:
        """Where the system around the journal may keep a document's text. Blocks."""
        return []

    def require_existing(self) -> None:
        """Raise StateError if there is no journal, as after a misspelt folder or prefix."""
        if not self.id:
            raise StateError(f"there is no journal in {self.place}; check --state or --prefix")


class Cursor:
    """Reads single labels, quickly if their positions mostly rise."""

    def __init__(self, journal: Journal, end: int) -> None:
        self._journal, self._end = journal, end
        self._entries: Iterator[Entry] = iter(())
        self._current: Entry = (end, None)

    def label_at(self, position: int | None) -> Label | None:
        """The whole label that the record at a position is or holds; None if it is gone. Blocks."""
        if position is None:
            return None
        if not self._current[0] <= position < self._current[0] + PAGE_RECORDS:
            self._entries, self._current = self._journal.entries(position, self._end), (-1, None)
        while self._current[0] < position:
            self._current = next(self._entries, (self._end, None))
        at, record = self._current
        label = record.label if isinstance(record, Completion) else record
        return label if at == position and isinstance(label, Label) else None


def paged(sized: Iterable[tuple[Item, int]], records: int = PAGE_RECORDS) -> Iterator[list[Item]]:
    """Gather items, each given with its size, into pages."""
    page: list[Item] = []
    held = 0
    for item, size in sized:
        page.append(item)
        held += size
        if len(page) == records or held >= PAGE_BYTES:
            yield page
            page, held = [], 0
    if page:
        yield page
