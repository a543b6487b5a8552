"""Which snapshots there are, and which are worth keeping."""

import re
import time
from typing import NamedTuple

from siftline.errors import StateError
from siftline.journal.base import Journal
from siftline.model import ModelState
from siftline.snapshots.format import pack, unpack
from siftline.snapshots.store import UNFINISHED, Store

KEPT = 2
UNFINISHED_SECONDS = 3600
UNUSED_SECONDS = 7 * 86_400
_NAME = re.compile(r"(\w+)\.(\w+)\.(\d+)\.(base|snapshot)")


class Snapshot(NamedTuple):
    journal: str
    fingerprint: str
    position: int
    base: bool
    """Whether it stands for records that the journal does not have, and so is the only copy."""
    time: float = 0.0

    @property
    def name(self) -> str:
        kind = "base" if self.base else "snapshot"
        return f"{self.journal}.{self.fingerprint}.{self.position}.{kind}"


class Shelf:
    """The snapshots of one journal. Every call blocks."""

    def __init__(self, store: Store, journal: Journal) -> None:
        self.store, self._journal = store, journal

    def snapshots(self, fingerprint: str | None = None) -> list[Snapshot]:
        """Those of one pipeline or of all, the furthest first."""
        found = [
            snapshot
            for name, written in self.store.names().items()
            if (snapshot := _parse(name, written))
            and snapshot.journal == self._journal.id
            and fingerprint in (None, snapshot.fingerprint)
        ]
        return sorted(found, key=lambda snapshot: -snapshot.position)

    def load(self, snapshot: Snapshot) -> ModelState:
        """Raises StateError if it is gone or damaged."""
        state = unpack(self.store.get(snapshot.name))
        if (state.fingerprint, state.position) != (snapshot.fingerprint, snapshot.position):
            raise StateError("it is not what its name says")
        return state

    def save(self, state: ModelState, base: bool = False) -> Snapshot:
        snapshot = Snapshot(self._journal.id, state.fingerprint, state.position, base)
        self.store.put(snapshot.name, pack(state))
        return snapshot

    def discard(self, snapshot: Snapshot) -> None:
        self.store.delete(snapshot.name)

    def tidy(self, fingerprint: str) -> None:
        """Delete what the journal has left behind, and what can be rebuilt and is not in use."""
        start = self._journal.span().start
        spare = [snapshot.name for snapshot in self.snapshots(fingerprint) if not snapshot.base]
        for name, written in self.store.names().items():
            snapshot, age = _parse(name, written), time.time() - written
            if snapshot is None:
                done = name.startswith(UNFINISHED) and age > UNFINISHED_SECONDS
            elif snapshot.journal == self._journal.id and snapshot.position < start:
                done = True
            elif name in spare:
                done = spare.index(name) >= KEPT
            else:
                done = not snapshot.base and age > UNUSED_SECONDS
            if done:
                self.store.delete(name)


def _parse(name: str, written: float) -> Snapshot | None:
    match = _NAME.fullmatch(name)
    return match and Snapshot(match[1], match[2], int(match[3]), match[4] == "base", written)
