"""Takes snapshots, and trims the journal behind them."""

import logging
import time

from siftline.journal.records import Cut
from siftline.model import ModelState
from siftline.replica.replay import build
from siftline.replica.storage import Storage

log = logging.getLogger(__name__)


def save(storage: Storage, state: ModelState, unless_within: float = 0) -> None:
    """Store a snapshot, unless another process has one as far or only so many seconds old."""
    stored = [each for each in storage.shelf.snapshots(state.fingerprint) if not each.base]
    if stored and (
        stored[0].position >= state.position or time.time() - stored[0].time < unless_within
    ):
        return
    storage.shelf.save(state)
    storage.shelf.tidy(state.fingerprint)


def trim(storage: Storage) -> None:
    """Delete the records that are past their retention, once a base snapshot holds them."""
    days = storage.config.journal.retention_days
    if days is None or not storage.may_append:
        return
    journal, span = storage.journal, storage.journal.span()
    horizon = time.time() - days * 86_400
    cut, first = span.start, horizon
    for position, record in journal.entries(span.start, span.stop):
        if record and record.time >= horizon and not isinstance(record, Cut):
            break
        if record and not isinstance(record, Cut):
            cut, first = position + 1, min(first, record.time)
    # Waiting until a tenth of the retention is overdue keeps cuts rare.
    if horizon - first < days * 8_640:
        return
    journal.append([Cut(position=cut, time=horizon)])
    model, _ = build(storage, until=cut)
    storage.shelf.load(storage.shelf.save(model.state(), base=True))
    journal.trim(cut)
    storage.shelf.tidy(model.fingerprint)
    log.info("Trimmed the journal up to position %d.", cut)
