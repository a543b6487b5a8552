"""Builds the model that a journal stands for: the best snapshot, then the records after it."""

import logging
from collections.abc import Callable, Iterator, Sequence

from siftline.documents import Document
from siftline.errors import SiftlineError, StateError
from siftline.journal.base import Entry, UnavailableError
from siftline.journal.records import Label, Retraction, Sample
from siftline.model import Check, Model
from siftline.replica.amendments import Amendments
from siftline.replica.storage import Storage
from siftline.snapshots.shelf import Snapshot

LONG_REPLAY = 10_000

log = logging.getLogger(__name__)


def build(
    storage: Storage, until: int | None = None, go_on: Callable[[], None] = lambda: None
) -> tuple[Model, int]:
    """The model at the journal's end, and the position at which its replay began. Blocks.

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
            amendments = _restore(model, storage, snapshots, span)
            start = model.position
            if end - start >= LONG_REPLAY:
                log.info("Building the model from %s journal records.", f"{end - start:,}")
            for page in journal.read(start, end):
                go_on()
                advance(model, page, amendments)
        except StateError:
            if journal.span().start == first:
                raise
            continue
        model.position = end
        now = journal.span()
        if now.start == first and not Amendments.read(journal, span.stop, now.stop).forgets:
            return model, start


def advance(
    model: Model, page: Sequence[Entry], amendments: Amendments | None = None
) -> list[Check]:
    """Apply a page of the journal. A StateError leaves the model unfit for use."""
    first, last = page[0][0], page[-1][0]
    try:
        checks = model.apply(list(_lessons(model, page, amendments or Amendments())))
    except Exception as error:
        message = f"a stage failed on journal records {first} to {last}: {harmless(error)}"
        raise StateError(message) from None
    model.position = last + 1
    return checks


def harmless(error: Exception) -> str:
    """A stage's error for a log: only the kind of a stranger's, whose words may quote a mail."""
    return str(error) if isinstance(error, SiftlineError) else type(error).__name__


def _lessons(model: Model, page: Sequence[Entry], amended: Amendments) -> Iterator[Label | Sample]:
    for position, record in page:
        if isinstance(record, Retraction):
            yield from map(_used_up, record.sources)
        elif not isinstance(record, Label | Sample) or amended.forgotten(position, record):
            continue  # what is forgotten counts for nothing, whether or not it is erased yet
        elif isinstance(record, Sample):
            if record.fingerprint == model.fingerprint and model.ledger.enter_sample(record):
                yield record
        elif not amended.undone(position, record):
            yield record
        elif record.source:
            yield _used_up(record.source)


def _used_up(source: str) -> Label:
    """Keeps a redelivery from bringing back a label that was taken back."""
    return Label(document=Document(text=""), identity=b"", label="", source=source)


def _restore(model: Model, storage: Storage, snapshots: list[Snapshot], span: range) -> Amendments:
    """Move an empty model as far as snapshots allow, and return what amends the rest."""
    for snapshot in snapshots:
        if snapshot.position < span.start:
            break
        amendments = Amendments.read(storage.journal, snapshot.position, span.stop)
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

    amendments = Amendments.read(storage.journal, span.start, span.stop)
    if (span.start or amendments.imported) and not storage.config.journal.accept_loss:
        lost = f"the first {span.start:,} records, which were trimmed"
        raise StateError(
            f"no usable snapshot fits these stages and options, and a rebuild from the journal "
            f"would lose {lost if span.start else 'all that the imported model had learned'}; go "
            f"back to the earlier settings and version, or set journal.accept_loss = true"
        )
    model.position = span.start
    return amendments
