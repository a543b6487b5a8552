"""What the SQLite journal and the Kafka one have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from siftline.errors import StateError
from siftline.journal.records import Record

PAGE_RECORDS = 256
PAGE_BYTES = 4 * 2**20

Entry = tuple[int, Record | None]
"""A position and its record. None holds a position and means nothing."""


class UnavailableError(StateError):
    """The journal or the snapshots cannot be reached or written now; a later try may work."""


class Journal(ABC):
    """Records at rising positions, with gaps only where some were erased or trimmed.

    `poll` belongs to one thread at a time; the rest may be called from any. A call that blocks
    raises UnavailableError when it gives up.
    """

    id: str
    """Differs between a journal and a new one in the same place. Empty while there is none."""
    max_record_bytes: int
    known_end: int = 0
    """The end as `poll` last saw it."""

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
    def poll(self, start: int) -> list[Entry]:
        """A page from `start` on, if one is at hand. Never waits."""

    @abstractmethod
    def erase(self, identities: frozenset[bytes], start: int, end: int) -> None:
        """Remove the bytes of these documents' labels and samples in a range. Blocks."""

    @abstractmethod
    def trim(self, start: int) -> None:
        """Remove all before `start`. Blocks."""

    @abstractmethod
    def close(self) -> None: ...

    def entries(self, start: int, end: int) -> Iterator[Entry]:
        for page in self.read(start, end):
            yield from page


def paged(sized: Iterable[tuple[Entry, int]]) -> Iterator[list[Entry]]:
    """Gather entries, each given with its size, into pages."""
    page: list[Entry] = []
    held = 0
    for entry, size in sized:
        page.append(entry)
        held += size
        if len(page) == PAGE_RECORDS or held >= PAGE_BYTES:
            yield page
            page, held = [], 0
    if page:
        yield page
