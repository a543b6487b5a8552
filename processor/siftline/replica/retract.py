"""Undo and forget. They need no model, so they also work on a journal that cannot be replayed."""

import time
from collections import Counter
from dataclasses import dataclass, field

from msgspec.structs import replace

from siftline.errors import InputError
from siftline.journal.records import Label, Retraction, Sample, encode
from siftline.replica.amendments import Amendments
from siftline.replica.storage import Storage


@dataclass
class Removal:
    """What a retraction removes. It is false if that is nothing."""

    retraction: Retraction
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many there are of each author and label."""
    samples: int = 0
    documents: set[bytes] = field(default_factory=set)
    earliest: float | None = None
    latest: float | None = None
    horizon: float | None = None
    """Set if it may reach back to trimmed or imported labels: the time from which it works."""

    def __bool__(self) -> bool:
        return bool(self.documents)


def plan(storage: Storage, wanted: Retraction) -> Removal:
    """Find what `wanted` matches in the whole journal. Blocks, and writes nothing."""
    journal, span = storage.journal, storage.journal.span()
    earlier = Amendments.read(journal, span.start, span.stop)
    removal, sources, start = Removal(wanted), [], span.stop
    for position, record in journal.entries(max(span.start, earlier.floor), span.stop):
        if not (isinstance(record, Label | Sample) and wanted.matches(record)):
            continue
        # A forget goes for all that is still stored, even if it no longer counts.
        gone = earlier.undone(position, record) or earlier.forgotten(position, record)
        if gone and not wanted.identities:
            continue
        start = min(start, position)
        removal.documents.add(record.identity)
        if isinstance(record, Sample):
            removal.samples += 1
            continue
        removal.labels[record.by, record.label] += 1
        removal.earliest = min(removal.earliest or record.time, record.time)
        removal.latest = max(removal.latest or record.time, record.time)
        if wanted.identities and record.source:
            sources.append(record.source)
    horizon = max((cut.time for cut in earlier.cuts), default=None)
    if horizon is not None and (wanted.since is None or wanted.since < horizon):
        removal.horizon = horizon
    removal.retraction = replace(
        wanted,
        identities=wanted.identities.intersection(removal.documents),
        start=start,
        end=span.stop,
        sources=tuple(sources),
        time=time.time(),
    )
    return removal


def carry_out(storage: Storage, removal: Removal) -> None:
    """Make a planned removal durable. Blocks; if it raises, planning it again finishes it."""
    storage.require_append()
    if not removal:
        return
    journal, retraction = storage.journal, removal.retraction
    if len(encode(retraction)) > journal.max_record_bytes:
        raise InputError("these are too many documents to forget at once; give fewer at a time")
    end = journal.append([retraction])
    if retraction.identities:
        # Whoever cut the journal since the plan must find the records before the cut unchanged.
        floor = Amendments.read(journal, retraction.end, end).floor
        journal.erase(retraction.identities, max(retraction.start, floor), retraction.end)
    for snapshot in storage.shelf.snapshots():
        if retraction.start < snapshot.position < end and not snapshot.base:
            storage.shelf.discard(snapshot)
