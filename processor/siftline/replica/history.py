"""The journal's labels as they stand after the later records that amend them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeGuard

from msgspec.structs import replace

from siftline.documents.labels import with_class_renamed
from siftline.journal.base import LESSONS, Cursor, Entry, Journal, paged
from siftline.journal.records import (
    NO_USER,
    Completion,
    Cut,
    Label,
    Relabel,
    Repeat,
    Retraction,
    document_size,
)
from siftline.snapshots.catalog import Snapshot

Lessons = list[tuple[int, Label | Repeat]]


class History:
    """The cuts and amendments in a stretch of the journal. Reading it blocks.

    An amendment is a retraction, a relabelling or a completion.
    """

    def __init__(self, journal: Journal, start: int, end: int) -> None:
        self._journal, self.span = journal, range(start, end)
        self.cuts: list[Cut] = []
        self.has_forgets = False
        self.base_changes: defaultdict[int, list[Retraction | Relabel]] = defaultdict(list)
        """By the position of a base, the amendments to apply to the model there."""
        self.completions: dict[int, int] = {}
        """For the position of a repeat, that of its completion."""
        # Retractions of a document, a user or an author, by that identity or name.
        self._named: defaultdict[bytes | str, list[Retraction]] = defaultdict(list)
        self._in_order: list[Retraction | Relabel] = []
        self._amended: list[range] = []  # from the first label that each changes up to itself
        for position, record in journal.amendments(start, end):
            if isinstance(record, Cut):
                self.cuts.append(record)
            elif isinstance(record, Retraction | Relabel):
                self._add(position, self._within_reach(record))
            elif isinstance(record, Completion) and record.position >= self.floor:
                self.completions[record.position] = position
                self._note_change(record.position, position)

    @classmethod
    def read(cls, journal: Journal) -> "History":
        """The history of the whole journal."""
        span = journal.span()
        return cls(journal, span.start, span.stop)

    @property
    def floor(self) -> int:
        """The position of the last cut. Labels before it live on only in a base."""
        return max((cut.position for cut in self.cuts), default=0)

    @property
    def imported(self) -> bool:
        return any(cut.imported for cut in self.cuts)

    def allows(self, snapshot: Snapshot) -> bool:
        """Whether replay may start from the snapshot at which this stretch starts."""
        if snapshot.base:
            return any(cut.position == snapshot.position for cut in self.cuts)
        return not (self.outdates(snapshot) or self.imported)

    def outdates(self, snapshot: Snapshot) -> bool:
        """Whether a snapshot has learned a label that was amended after it was taken."""
        return any(each.start < snapshot.position <= each.stop for each in self._amended)

    def is_forgotten(self, position: int, label: Label | Repeat) -> bool:
        return self.has_forgets and any(each.erases for each in self._retractions(position, label))

    def standing(self, position: int, label: Label | Repeat) -> Label | Repeat | None:
        """The label with the classes that it has now, or None if it was taken back."""
        if self._retractions(position, label):
            return None
        for each in self._in_order:
            if not each.start <= position < each.end:
                continue
            if isinstance(each, Relabel):
                label = _renamed(label, each.old, each.new)
            elif each.keeps_rest and each.label:
                label = _renamed(label, each.label, None)
            elif each.matches(label):
                return None
        return label

    def lessons(self, start: int, end: int) -> Iterator[tuple[int, Label | Repeat]]:
        """What a model is to apply for the records in a range, each with its position.

        In place of a label that was taken back comes a mark of its source, so that a redelivery
        does not bring it back. What is forgotten counts for nothing, even if it is not erased yet.
        """
        return chain.from_iterable(self.lesson_pages(start, end))

    def lesson_pages(self, start: int, end: int) -> Iterator[Lessons]:
        """The `lessons`, in pages of bounded size."""
        completions = Cursor(self._journal, self.span.stop)
        for page in self._journal.read(start, end):
            if self._leaves_alone(page):
                yield page
            else:
                amended = self._amend(page, completions)
                yield from paged((each, document_size(each[1])) for each in amended)

    def labels(self) -> Iterator[tuple[int, Label | Repeat]]:
        """The labels of this stretch that stand, each with its position."""
        return (each for each in self.lessons(self.span.start, self.span.stop) if each[1].label)

    def standing_records(
        self, entries: Iterable[Entry] | None = None
    ) -> Iterator[tuple[int, Label | Repeat]]:
        """As `labels`, but only those that can still be amended, and with no repeat completed.

        They are taken from `entries` of this stretch, or else from all of it.
        """
        floor = max(self.span.start, self.floor)
        if entries is None:
            entries = self._journal.entries(floor, self.span.stop)
        for position, record in entries:
            stored = position >= floor and isinstance(record, LESSONS) and record.label and record
            if stored and (label := self.standing(position, stored)):
                yield position, label

    def _leaves_alone(self, page: Sequence[Entry]) -> TypeGuard[Lessons]:
        """Whether it has only whole labels that nothing can amend, as most pages have."""
        labels = [record for _, record in page if isinstance(record, Label)]
        if len(labels) < len(page):
            return False
        if any(each.start <= page[-1][0] and page[0][0] < each.end for each in self._in_order):
            return False
        return not self._named or self._named.keys().isdisjoint(
            [label.identity for label in labels]
            + [*{label.by for label in labels}]
            + [*{label.document.user or NO_USER for label in labels}]
        )

    def _amend(
        self, page: list[Entry], completions: Cursor
    ) -> Iterator[tuple[int, Label | Repeat]]:
        for position, record in page:
            if isinstance(record, Retraction):
                yield from ((position, Repeat(source=source)) for source in record.sources)
            elif not isinstance(record, LESSONS):
                continue
            elif not (label := self.standing(position, record)):
                if record.source and not self.is_forgotten(position, record):
                    yield position, Repeat(source=record.source)
            elif (at := self.completions.get(position)) and (whole := completions.label_at(at)):
                yield position, replace(whole, label=label.label)
            else:
                yield position, label

    def _retractions(self, position: int, label: Label | Repeat) -> list[Retraction]:
        named = self._named
        if not (named and (label.identity in named or label.by in named or _user(label) in named)):
            return []
        return [
            each
            for name in (label.identity, label.by, _user(label))
            for each in named.get(name, ())
            if each.start <= position < each.end and each.matches(label)
        ]

    def _within_reach(self, record: Retraction | Relabel) -> Retraction | Relabel:
        """A cut that came while an amendment was being planned limits it."""
        if self.floor <= max(record.start, record.base or 0):
            return record
        return replace(record, start=self.floor, base=None if record.base is None else self.floor)

    def _add(self, position: int, record: Retraction | Relabel) -> None:
        self._note_change(record.start, position)
        if record.base is not None:
            self.base_changes[record.base].append(record)
        if isinstance(record, Retraction) and record.label is None:
            self.has_forgets |= record.erases
            name = record.by if record.user is None else record.user
            if record.identities or name is not None:
                for key in record.identities or [name or ""]:
                    self._named[key].append(record)
                return
        self._in_order.append(record)  # a filter by class depends on the relabellings before it

    def _note_change(self, start: int, position: int) -> None:
        """Amendments that follow one another share an entry, since completions come in bulk."""
        if self._amended and self._amended[-1].stop == position - 1:
            start = min(start, self._amended.pop().start)
        self._amended.append(range(start, position))


def _user(label: Label | Repeat) -> str:
    return label.user or NO_USER


def _renamed(label: Label | Repeat, old: str, new: str | None) -> Label | Repeat:
    if old not in label.label:  # the usual case, found quickly
        return label
    return replace(label, label=with_class_renamed(label.label, old, new))
