"""Builds the model that a journal stands for: the best snapshot, then the records after it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import repeat

from siftline.contract.batch import Batch
from siftline.documents import Document
from siftline.errors import StateError
from siftline.journal.base import LESSONS, Entry, UnavailableError
from siftline.journal.records import Label
from siftline.model import Check, Model
from siftline.model.migration import carry_over
from siftline.pool import BYTES_PER_DOCUMENT, Pool
from siftline.replica.history import History
from siftline.replica.memos import memos_for
from siftline.replica.storage import Storage
from siftline.runtime.logs import describe
from siftline.snapshots.catalog import Snapshot

LONG_REPLAY = 10_000

log = logging.getLogger(__name__)


def build(
    storage: Storage,
    until: int | None = None,
    check_cancelled: Callable[[], None] = lambda: None,
    pool: Pool | None = None,
) -> tuple[Model, int]:
    """The model at the journal's end, and the position at which its replay began. Blocks.

    With `until` it stops there, but heeds later amendments. `check_cancelled` may raise to give up.
    With a `pool`, a long replay uses its processes.
    """
    journal = storage.journal
    while True:
        # Records that are trimmed or erased meanwhile spoil an attempt, with or without an error.
        first = journal.span().start
        model = Model(storage.config)
        # Listed first, so that none lies past the end unless the journal has lost records.
        snapshots = storage.snapshots.find()
        span = journal.span()
        snapshots = [each for each in snapshots if until is None or each.position <= until]
        try:
            history = _restore(model, storage, snapshots, span)
            start = model.position
            end = span.stop if until is None else until
            _replay(model, storage, history, end, check_cancelled, pool)
        except StateError:
            if journal.span().start == first:
                raise
            continue
        now = journal.span()
        if now.start == first and not History(journal, span.stop, now.stop).has_forgets:
            return model, start


def advance(
    model: Model, page: Sequence[Entry], prepared: Batch | None, *, checked: bool
) -> list[Check]:
    """Apply the labels in a page of the journal. A StateError leaves the model unfit for use."""
    first, last = page[0][0], page[-1][0]
    try:
        labels = [each for _, each in page if isinstance(each, LESSONS)]
        return model.apply(labels, last + 1, prepared, checked)
    except Exception as error:
        message = f"a stage failed on journal records {first} to {last}: {describe(error)}"
        raise StateError(message) from None


def _replay(
    model: Model,
    storage: Storage,
    history: History,
    end: int,
    check_cancelled: Callable[[], None],
    pool: Pool | None,
) -> None:
    if end - model.position >= LONG_REPLAY:
        log.info("Building the model from %s journal records.", f"{end - model.position:,}")
    if pool:
        pool.foresee([(end - model.position) * BYTES_PER_DOCUMENT])
    bases = [position for position in history.base_changes if model.position <= position < end]
    for stop in [*sorted(bases), end]:
        pages = history.lesson_pages(model.position, stop)
        ready = (
            pool.ahead(model.pipeline, pages, _documents_of) if pool else zip(pages, repeat(None))
        )
        for page, prepared in ready:
            check_cancelled()
            with memos_for(storage, page):
                advance(model, page, prepared, checked=False)
        model.apply([], stop)
        for change in history.base_changes[stop] if stop < end else ():
            model.amend(change)


def _documents_of(page: Sequence[Entry]) -> list[Document]:
    return [each.document for _, each in page if isinstance(each, Label)]


def _restore(model: Model, storage: Storage, snapshots: list[Snapshot], span: range) -> History:
    """Move an empty model as far as snapshots allow, and return the history from there on."""
    snapshots = [each for each in snapshots if each.position >= span.start]
    own = [each for each in snapshots if each.format > 1 and each.fingerprint == model.fingerprint]
    for snapshot in own:
        history = History(storage.journal, snapshot.position, span.stop)
        usable = snapshot.position <= span.stop and history.allows(snapshot)
        if usable and _load(model, storage, snapshot):
            return history
        if not (storage.read_only or snapshot.base):
            storage.snapshots.discard(snapshot)

    history = History(storage.journal, span.start, span.stop)
    if not (span.start or history.imported):
        return history
    for base in snapshots:
        if base.base and base not in own and history.allows(base) and _load(model, storage, base):
            return history
    if not storage.config.journal.accept_loss:
        lost = f"the first {span.start:,} records, which were trimmed"
        raise StateError(
            f"no usable snapshot fits these stages and options, and a rebuild from the journal "
            f"would lose {lost if span.start else 'all that the imported model had learned'}; go "
            f"back to the earlier settings and version, or set journal.accept_loss = true"
        )
    model.restore(replace(model.state(), position=span.start))
    return history


def _load(model: Model, storage: Storage, snapshot: Snapshot) -> bool:
    try:
        model.restore(carry_over(storage.snapshots.load(snapshot), model.pipeline))
    except UnavailableError:
        raise
    except StateError as error:
        log.warning("Passing over the snapshot %s: %s", snapshot.name, error)
        return False
    return True
