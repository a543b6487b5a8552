"""Builds the model that a journal stands for: the best snapshot, then the records after it."""

import logging
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from siftline.documents import Document
from siftline.errors import SiftlineError, StateError
from siftline.journal.base import Entry, Journal, UnavailableError
from siftline.journal.records import Cut, Label, Retraction, Sample
from siftline.model import Model
from siftline.replica.storage import Storage
from siftline.snapshots.shelf import Snapshot

log = logging.getLogger(__name__)


class Amendments:
    """The retractions and cuts in a stretch of the journal."""

    def __init__(self, journal: Journal, start: int, end: int) -> None:
        self.retractions: list[Retraction] = []
        self.cuts: list[Cut] = []
        for _, record in journal.entries(start, end):
            if isinstance(record, Cut):
                self.cuts.append(record)
            elif isinstance(record, Retraction):
                self.retractions.append(replace(record, start=max(record.start, self.floor)))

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
        reached = any(retraction.start < snapshot.position for retraction in self.retractions)
        return not reached and not self.imported


def build(
    storage: Storage, until: int | None = None, go_on: Callable[[], None] = lambda: None
) -> tuple[Model, int]:
    """The model at the journal's end, and how many records were replayed for it. Blocks.

    With `until` it stops there, but heeds later retractions. `go_on` may raise to give up.
    """
    journal = storage.journal
    while True:
        # Records that are trimmed or erased meanwhile spoil an attempt, with or without an error.
        first = journal.span().start
        model = Model(storage.config)
        # Listed first, so that none lies past the end unless the journal has lost records.
        snapshots = storage.shelf.snapshots(model.fingerprint)
        span = journal.span()
        end = span.stop if until is None else until
        snapshots = [each for each in snapshots if until is None or each.position <= until]
        try:
            retractions = _restore(model, storage, snapshots, span).retractions
            start = model.position
            for page in journal.read(start, end):
                go_on()
                advance(model, page, retractions)
        except StateError:
            if journal.span().start == first:
                raise
            continue
        model.position = end
        now = journal.span()
        if now.start == first and not Amendments(journal, span.stop, now.stop).retractions:
            return model, end - start


def advance(model: Model, page: Sequence[Entry], retractions: Sequence[Retraction] = ()) -> None:
    """Apply a page of the journal. A StateError leaves the model unfit for use."""
    first, last = page[0][0], page[-1][0]
    nearby = [each for each in retractions if each.start <= last and each.end > first]
    try:
        model.apply(list(_lessons(model, page, nearby)))
    except Exception as error:
        # Only the kind of a stranger's error: its words may quote the document.
        cause = error if isinstance(error, SiftlineError) else type(error).__name__
        message = f"a stage failed on journal records {first} to {last}: {cause}"
        raise StateError(message) from error
    model.position = last + 1


def taken_back(entry: Entry, retractions: Sequence[Retraction]) -> list[Retraction]:
    position, record = entry
    if not isinstance(record, Label | Sample):
        return []
    return [
        each for each in retractions if each.start <= position < each.end and each.matches(record)
    ]


def _lessons(
    model: Model, page: Sequence[Entry], retractions: list[Retraction]
) -> Iterator[Label | Sample]:
    for entry in page:
        record = entry[1]
        if isinstance(record, Retraction):
            yield from map(_used_up, record.sources)
        elif retractions and (takers := taken_back(entry, retractions)):
            # An erased record must count for nothing, as other readers no longer see it.
            erased = any(taker.identities for taker in takers)
            if isinstance(record, Label) and record.source and not erased:
                yield _used_up(record.source)
        elif isinstance(record, Label) or (
            isinstance(record, Sample)
            and record.fingerprint == model.fingerprint
            and model.ledger.enter_sample(record)
        ):
            yield record


def _used_up(source: str) -> Label:
    """Keeps a redelivery from bringing back a label that was taken back."""
    return Label(document=Document(text=""), identity=b"", label="", source=source)


def _restore(model: Model, storage: Storage, snapshots: list[Snapshot], span: range) -> Amendments:
    """Move an empty model as far as snapshots allow, and return what amends the rest."""
    for snapshot in snapshots:
        if snapshot.position < span.start:
            break
        amendments = Amendments(storage.journal, snapshot.position, span.stop)
        if snapshot.position <= span.stop and amendments.allow(snapshot):
            try:
                model.restore(storage.shelf.load(snapshot))
                return amendments
            except UnavailableError:
                raise
            except StateError as error:
                log.warning("Passing over the snapshot %s: %s", snapshot.name, error)
        if not (storage.read_only or snapshot.base):
            storage.shelf.discard(snapshot)

    amendments = Amendments(storage.journal, span.start, span.stop)
    if (span.start or amendments.imported) and not storage.config.journal.accept_loss:
        lost = f"the first {span.start:,} records, which were trimmed"
        raise StateError(
            f"no usable snapshot fits these stages and options, and a rebuild from the journal "
            f"would lose {lost if span.start else 'all that the imported model had learned'}; go "
            f"back to the earlier settings and version, or set journal.accept_loss = true"
        )
    model.position = span.start
    return amendments
