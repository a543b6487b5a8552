"""The records that change what earlier ones mean."""

from collections import defaultdict

from msgspec.structs import replace

from siftline.journal.base import Journal
from siftline.journal.records import Cut, Label, Retraction, Sample
from siftline.snapshots.shelf import Snapshot


class Amendments:
    """The retractions and cuts in a stretch of the journal."""

    def __init__(self) -> None:
        self.cuts: list[Cut] = []
        self.forgets: defaultdict[bytes, list[Retraction]] = defaultdict(list)
        self._undos: list[Retraction] = []
        self._reach = float("inf")

    @classmethod
    def read(cls, journal: Journal, start: int, end: int) -> "Amendments":
        found = cls()
        for _, record in journal.entries(start, end):
            if isinstance(record, Cut):
                found.cuts.append(record)
            elif isinstance(record, Retraction):
                found._add(replace(record, start=max(record.start, found.floor)))
        return found

    @property
    def floor(self) -> int:
        """How far back a new retraction reaches."""
        return max((cut.position for cut in self.cuts), default=0)

    @property
    def imported(self) -> bool:
        return any(cut.imported for cut in self.cuts)

    def allow(self, snapshot: Snapshot) -> bool:
        """Whether replay may start from the snapshot at which this stretch starts."""
        if snapshot.base:
            return any(cut.position == snapshot.position for cut in self.cuts)
        return snapshot.position <= self._reach and not self.imported

    def forgotten(self, position: int, record: Label | Sample) -> bool:
        forgets = self.forgets.get(record.identity, ())
        return any(each.start <= position < each.end for each in forgets)

    def undone(self, position: int, record: Label | Sample) -> bool:
        undos = self._undos
        return any(each.start <= position < each.end and each.matches(record) for each in undos)

    def _add(self, retraction: Retraction) -> None:
        self._reach = min(self._reach, retraction.start)
        for identity in retraction.identities:
            self.forgets[identity].append(retraction)
        if not retraction.identities:
            self._undos.append(retraction)
