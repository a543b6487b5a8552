"""Puts labelled documents into an order that does not depend on the one they came in.

A learner that meets one class after another learns less, and folders come that way.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Generic, TypeVar

import msgspec

from siftline.errors import StateError
from siftline.files.entry import Entry
from siftline.runtime.background import in_background

Item = TypeVar("Item")

_MEMORY_BYTES = 2**20


class Mixer(Generic[Item]):
    """Sorts items by a hash of their document; those of one document and user keep their order.

    What does not fit into its memory goes to temporary files. They are for the owner alone and have
    no name, so that they never outlive the process. Raises StateError.
    """

    def __init__(self, kind: type[Item]) -> None:
        self._decode = msgspec.msgpack.Decoder(kind).decode
        # SQLite sorts only the keys: it takes several times as long as a file to give a mail back.
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE items (start INTEGER PRIMARY KEY, size INTEGER, key INTEGER);
            BEGIN;
        """)
        self._file: IO[bytes] | None = None
        self._written = 0
        self._writing: Future[None] | None = None
        # The items that follow those in the file, and their rows.
        self._items = bytearray()
        self._rows: list[tuple[int, int, int]] = []
        self.count = 0
        """How many items are held."""

    def add(self, item: Item, identity: bytes, user: str | None) -> None:
        digest = hashlib.blake2b(identity + (user or "").encode(), digest_size=7).digest()
        start = len(self._items)
        self._items += msgspec.msgpack.encode(item)
        self._rows.append((self._written + start, len(self._items) - start, int.from_bytes(digest)))
        self.count += 1
        if len(self._items) > _MEMORY_BYTES:
            with _reporting():
                self._settle()
                self._file = self._file or TemporaryFile()  # noqa: SIM115
            items, self._items = self._items, bytearray()
            self._written += len(items)
            self._writing = in_background(partial(_write, self._file, items))

    def drain(self) -> Iterator[Item]:
        """All items in their new order. Afterwards the mixer is empty."""
        query, written = self._database.execute, self._written
        with _reporting():
            self._settle()
            for start, size in query("SELECT start, size FROM items ORDER BY key, start"):
                if self._file and start < written:
                    yield self._decode(os.pread(self._file.fileno(), size, start))
                else:
                    yield self._decode(self._items[start - written : start - written + size])
            query("DELETE FROM items")
            if self._file:
                self._file.truncate(self._file.seek(0))
        self._items, self._written, self.count = bytearray(), 0, 0

    def close(self) -> None:
        self._database.close()
        with suppress(OSError):  # what a full disk left unwritten is not needed any more
            if self._file:
                self._file.close()

    def _settle(self) -> None:
        """Store the rows, and wait for the last write."""
        self._database.executemany("INSERT INTO items VALUES (?, ?, ?)", self._rows)
        self._rows = []
        if self._writing:
            self._writing.result()


class EntryMixer(Mixer[Entry]):
    def __init__(self) -> None:
        super().__init__(Entry)

    def add_entry(self, entry: Entry) -> None:
        from siftline.journal.identity import identity  # loads the compiler, which takes a while

        self.add(entry, identity(entry.document), entry.document.user)


def mixed(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Reads all the entries, and then yields them in mixed order."""
    with closing(EntryMixer()) as mixer:
        for entry in entries:
            mixer.add_entry(entry)
        yield from mixer.drain()


def _write(file: IO[bytes], items: bytearray) -> None:
    file.write(items)
    file.flush()


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StateError(
            f"the input could not be mixed in a temporary file ({error}); "
            "set TMPDIR to a folder with room for it, or use --in-order"
        ) from error
