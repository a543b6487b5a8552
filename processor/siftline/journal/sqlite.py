"""The journal in a local file, which any number of processes may share."""

import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from msgspec import msgpack

from siftline.documents import MAX_DOCUMENT_BYTES
from siftline.errors import StateError
from siftline.journal.base import (
    LESSON_TAGS,
    PAGE_RECORDS,
    POLL_RECORDS,
    TAG,
    Entry,
    Journal,
    UnavailableError,
    paged,
)
from siftline.journal.memos import SqliteMemoStore
from siftline.journal.records import FILLER, Record, decode, encode, identity_of

TABLES_VERSION = 1
WAIT_SECONDS = 60
_ID = "SELECT id FROM journal"
_END = "SELECT coalesce(max(position) + 1, 0) FROM records"
_TAGS = ", ".join(f"x'{tag.hex()}'" for tag in LESSON_TAGS)
_NO_LESSON = f"substr(value, {TAG.start + 1}, {TAG.stop - TAG.start}) NOT IN ({_TAGS})"
_SCAN_RECORDS = 10_000  # writers wait during a scan
_MOST_SOUGHT = 2000  # each query lists them all


class SqliteJournal(Journal):
    """Uses no write-ahead log, which would keep erased text and make readers create files."""

    max_record_bytes = 4 * MAX_DOCUMENT_BYTES + 2**20  # a character takes up to four bytes

    def __init__(self, path: Path, create: bool) -> None:
        self._path = path.absolute()
        self._tail: sqlite3.Connection | None = None
        self.id, self.place = "", str(self._path.parent)
        self.memos = SqliteMemoStore(self._transaction)
        if not self._exists() and create:
            self._create()
            self._exists()

    def append(self, records: Sequence[Record]) -> int:
        with self._transaction("IMMEDIATE") as database:
            database.execute("PRAGMA cache_size = 16")  # pages; reusing them beats new memory
            end: int = database.execute(_END).fetchone()[0]
            database.executemany(
                "INSERT INTO records VALUES (?, ?, ?)",
                (
                    (position, identity_of(record) or None, encode(record))
                    for position, record in enumerate(records, end)
                ),
            )
        return end + len(records)

    def span(self) -> range:
        if not self._exists():
            return range(0)
        with self._transaction() as database:
            return range(*database.execute(f"SELECT start, ({_END}) FROM journal").fetchone())

    def read(self, start: int, end: int) -> Iterator[list[Entry]]:
        return self._pages(start, end)

    def amendments(self, start: int, end: int) -> Iterator[Entry]:
        return self._scan(range(start, end), _NO_LESSON)

    def concerning(self, span: range, name: str | None, identities: Set[bytes]) -> Iterator[Entry]:
        if name and not identities:
            stored = msgpack.encode(name.encode(errors="replace").decode())
            named = self._scan(span, f"instr(value, {_blobs([stored])})")
            found = [identity_of(record) for _, record in islice(named, _MOST_SOUGHT + 1) if record]
            if not found:
                return iter(())
            identities = set(found) if len(found) <= _MOST_SOUGHT else set()
        if not 0 < len(identities) <= _MOST_SOUGHT:
            return super().concerning(span, name, identities)
        return self._scan(span, f"identity IN ({_blobs(identities)})")

    def poll(self, start: int) -> list[Entry]:
        if not self._exists():
            return []
        try:
            self._tail = self._tail or self._connect(wait=0)
            self.known_end = self._tail.execute(_END).fetchone()[0]
            if start >= self.known_end:
                return []
            return _page(self._tail, start, self.known_end, records=POLL_RECORDS)
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return []
            raise StateError(f"{self._path}: {error}") from error

    def erase(self, positions: Collection[int]) -> None:
        with self._transaction("IMMEDIATE") as database:
            last = database.execute(_END).fetchone()[0] - 1
            rows = [(position,) for position in positions]
            database.executemany("DELETE FROM records WHERE position = ?", rows)
            if last in positions:  # or the next record would take an old position
                database.execute("INSERT INTO records VALUES (?, NULL, ?)", (last, encode(FILLER)))

    def trim(self, start: int) -> None:
        with self._transaction("IMMEDIATE") as database:
            database.execute("DELETE FROM records WHERE position < ?", (start,))
            database.execute("UPDATE journal SET start = max(start, ?)", (start,))

    def close(self) -> None:
        if self._tail:
            self._tail.close()

    def _scan(self, span: range, condition: str) -> Iterator[Entry]:
        for first in span[::_SCAN_RECORDS]:
            for page in self._pages(first, min(first + _SCAN_RECORDS, span.stop), condition):
                yield from page

    def _pages(self, start: int, end: int, condition: str = "1") -> Iterator[list[Entry]]:
        while start < end:
            with self._transaction() as database:
                page = _page(database, start, end, condition)
            if not page:
                return
            yield page
            start = page[-1][0] + 1

    def _exists(self) -> bool:
        if not self.id and self._path.exists():
            with self._transaction() as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > TABLES_VERSION:
                    raise StateError(f"{self._path} was written by a newer version of Siftline")
                if version:
                    self.id = database.execute(_ID).fetchone()[0]
        return bool(self.id)

    def _create(self) -> None:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._path.touch(0o600)
        with self._transaction("IMMEDIATE") as database:
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.execute("CREATE TABLE journal (id TEXT, start INTEGER)")
                database.execute("INSERT INTO journal VALUES (?, 0)", (uuid.uuid4().hex,))
                database.execute(
                    "CREATE TABLE records (position INTEGER PRIMARY KEY, identity BLOB, value BLOB)"
                )
                database.execute(
                    f"CREATE INDEX amendments ON records (position) WHERE {_NO_LESSON}"
                )
                database.execute(f"PRAGMA user_version = {TABLES_VERSION}")

    def _connect(self, wait: float) -> sqlite3.Connection:
        # Even a reader opens it for writing, to roll back what a crashed writer left.
        uri = f"{self._path.as_uri()}?mode=rw"
        return sqlite3.connect(
            uri, timeout=wait, uri=True, isolation_level=None, check_same_thread=False
        )

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        try:
            with closing(self._connect(WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA page_size = 16384")  # for a new file: a mail fits in one
                database.execute("PRAGMA secure_delete = ON")
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute(f"BEGIN {kind}")
                if self.id and database.execute(_ID).fetchone()[0] != self.id:
                    raise StateError(f"the journal {self._path} was replaced while in use")
                yield database
        except sqlite3.OperationalError as error:
            raise UnavailableError(f"{self._path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise StateError(f"{self._path}: {error}") from error


def _page(
    database: sqlite3.Connection,
    start: int,
    end: int,
    condition: str = "1",
    records: int = PAGE_RECORDS,
) -> list[Entry]:
    wanted = f"position >= ? AND position < ? AND {condition}"
    query = f"SELECT position, value FROM records WHERE {wanted} ORDER BY 1"
    with closing(database.execute(query, (start, end))) as rows:
        return next(
            paged((((at, decode(value, at)), len(value)) for at, value in rows), records), []
        )


def _blobs(values: Iterable[bytes]) -> str:
    return ", ".join(f"x'{value.hex()}'" for value in values)
