"""Undo and forget. They replay nothing, so they also work on a journal that cannot be replayed."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from siftline.documents.labels import split_labels
from siftline.errors import InputError
from siftline.journal.base import LESSONS, Entry, RemainingCopy
from siftline.journal.records import NO_USER, Completion, Label, Repeat, Retraction
from siftline.model.ledger import MAX_SOURCES
from siftline.replica.amending import append_amendment, changes_base, discard_outdated, rewrite_base
from siftline.replica.history import History
from siftline.replica.storage import Storage


class RemovalReport(Struct):
    """What an undo or a forget removed."""

    labels: int
    documents: int
    authors: dict[str, dict[str, int]]
    """For each author, how many labels of each class."""
    out_of_reach_before: float | None
    """Labels from before this Unix time were trimmed or imported, and stay learned."""
    from_base: bool
    """Whether it also took a class, a personal model or an author's name from those."""
    copies: list[RemainingCopy]
    """Where a forget could not reach."""


@dataclass
class Removal:
    """What a retraction removes. It is false if that is nothing."""

    retraction: Retraction
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many there are of each author and class."""
    documents: set[bytes] = field(default_factory=set)
    earliest: float | None = None
    latest: float | None = None
    horizon: float | None = None
    """Set if it may reach back to trimmed or imported labels: the time from which it works."""
    from_base: bool = False
    copies: list[RemainingCopy] = field(default_factory=list)
    position: int = 0
    """Once it is carried out: a model that has reached this position has unlearned it."""
    to_erase: set[int] = field(default_factory=set)
    repeated: bool = False
    """Whether one of the documents has a repeat that stays, and may then need its text."""
    journalled: bool = False
    """Whether earlier forgets cover all of it, so that only the erasing may be left."""

    def __bool__(self) -> bool:
        return bool(self.documents or self.to_erase or self.from_base)

    def report(self) -> RemovalReport:
        authors: dict[str, dict[str, int]] = {}
        for (by, label), count in self.labels.items():
            classes = authors.setdefault(by, {})
            classes |= {name: classes.get(name, 0) + count for name in split_labels(label)}
        counts = self.labels.total(), len(self.documents)
        return RemovalReport(*counts, authors, self.horizon, self.from_base, self.copies)

    def count(self, label: Label | Repeat) -> None:
        removed = self.retraction.label if self.retraction.keeps_rest else None
        self.labels[label.by, removed or label.label] += 1
        self.documents.add(label.identity)
        self.earliest = min(self.earliest or label.time, label.time)
        self.latest = max(self.latest or label.time, label.time)


def plan(storage: Storage, wanted: Retraction, id: str | None = None) -> Removal:
    """Find what `wanted` matches in the whole journal. Blocks, and writes nothing.

    `id` narrows a forget to the documents that have this id within its user. Raises StateError if
    there is no journal, and InputError if a name seems to be meant differently.
    """
    storage.journal.require_existing()
    history = History.read(storage.journal)
    if id is not None:
        wanted = _by_id(storage, history, wanted, id)
    if storage.config.multilabel and wanted.filters == {"label"} and not wanted.erases:
        wanted = replace(wanted, keeps_rest=True)  # the documents still teach the other classes
    removal = Removal(replace(wanted, end=history.span.stop, time=time.time()))
    if id is None or wanted.identities:
        name = wanted.user or wanted.by
        entries = storage.journal.concerning(history.span, name, wanted.identities)
        (_find_stored if wanted.erases else _find_standing)(entries, history, removal)
        removal.from_base = changes_base(storage, history, wanted)
    start, floor = removal.retraction.start, history.floor
    if removal.from_base or (removal and start < floor):
        removal.retraction = replace(removal.retraction, start=min(start, floor), base=floor)
    horizon = max((cut.time for cut in history.cuts), default=None)
    if horizon is not None and (wanted.since is None or wanted.since < horizon):
        removal.horizon = horizon
    if wanted.erases:
        removal.copies += storage.journal.remaining_copies(erasing=bool(removal))
        removal.copies.append(RemainingCopy("backups and exported models made before now", None))
    return removal


def carry_out(storage: Storage, removal: Removal) -> None:
    """Make a planned removal durable. Blocks; if it raises, planning it again finishes it."""
    storage.require_append()
    retraction = removal.retraction
    if not removal:
        return
    # 1. The retraction, from which on every reader leaves the labels out.
    if removal.journalled and not removal.from_base:
        removal.position = retraction.end
    else:
        removal.position = append_amendment(storage, retraction, removal.repeated)
    # 2. The stored models that have learned them.
    discard_outdated(storage, retraction.start, removal.position)
    if not retraction.erases:
        return
    if removal.from_base:
        for base in rewrite_base(storage, retraction):
            removal.copies.append(RemainingCopy(f"another pipeline's base, {base.name}", None))
    storage.snapshots.store.purge()
    # 3. The text, last, so that a second run finds it and repeats the steps above.
    cut = History(storage.journal, retraction.end, removal.position).floor
    if cut > (retraction.base or 0) and min(removal.to_erase, default=cut) < cut:
        # That trim builds its base from these records. Planned again, the forget waits for it.
        again = plan(storage, replace(retraction, start=0, base=None, sources=()))
        carry_out(storage, again)
        removal.position, removal.horizon = max(removal.position, again.position), again.horizon
    elif removal.to_erase:
        storage.journal.erase(removal.to_erase)


def _find_standing(entries: Iterable[Entry], history: History, removal: Removal) -> None:
    wanted, start = removal.retraction, history.span.stop
    for position, label in history.standing_records(entries):
        if wanted.matches(label):
            start = min(start, position)
            removal.count(label)
        elif label.identity in removal.documents:
            removal.repeated |= isinstance(label, Repeat)
    removal.retraction = replace(wanted, start=start)


def _find_stored(entries: Iterable[Entry], history: History, removal: Removal) -> None:
    """A forget goes for all that is still stored, even if it no longer counts."""
    wanted, start, sources = removal.retraction, history.span.stop, []
    kept: set[bytes] = set()
    authored, removal.journalled = 0, True
    for position, record in entries:
        at, label = position, record
        if isinstance(record, Completion):
            at, label = record.position, record.label
        if not (isinstance(label, LESSONS) and label.label):
            continue
        forgotten = history.is_forgotten(at, label)
        if wanted.matches(label):
            start, removal.journalled = min(start, at), removal.journalled and forgotten
            removal.to_erase.add(position)
            if at == position:
                removal.count(label)
                sources += [label.source] if label.source else []
        elif not forgotten:
            kept.add(label.identity)
            removal.repeated |= isinstance(label, Repeat) and label.identity in removal.documents
            authored += label.by == wanted.user and at == position
    removal.retraction = replace(
        wanted,
        identities=wanted.identities & removal.documents or wanted.identities,
        start=max(start, history.span.start),
        sources=tuple(sources[-MAX_SOURCES:]),
    )
    if shared := len(kept & removal.documents):
        place = f"the journal, for {shared:,} of the documents, which others have labelled too"
        removal.copies.append(RemainingCopy(place, None))
    if authored and wanted.user and wanted.filters == {"user"}:
        place = f"{authored:,} of the journal's labels have {wanted.user!r} as author, not as user"
        if not removal:
            raise InputError(f"nothing was erased: {place}; forget them by author (--by)")
        removal.copies.append(RemainingCopy(f"{place}; forget them by author (--by)", None))


def _by_id(storage: Storage, history: History, wanted: Retraction, id: str) -> Retraction:
    user = wanted.user or NO_USER
    identities, others = set(), set()
    for _, record in storage.journal.concerning(history.span, id, frozenset()):
        if isinstance(record, LESSONS) and record.id == id:
            if (record.user or NO_USER) == user:
                identities.add(record.identity)
            else:
                others.add(record.user)
    if others and not (identities or user):
        raise InputError(
            f"nothing was erased: ids are looked up within their user, and only documents with a "
            f"user have the id {id[:100]!r}; name the user (--user)"
        )
    if wanted.identities:
        identities &= wanted.identities
    return replace(wanted, identities=frozenset(identities), user=user)
