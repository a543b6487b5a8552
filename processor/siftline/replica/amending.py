"""What undo, forget and relabel share: reaching into a base, and journalling the change."""

from collections.abc import Iterator

from siftline.errors import InputError, StateError
from siftline.journal.base import Cursor, UnavailableError, paged
from siftline.journal.records import (
    Completion,
    Label,
    Relabel,
    Repeat,
    Retraction,
    document_size,
    encode,
)
from siftline.model import Model
from siftline.model.migration import carry_over
from siftline.replica.history import History
from siftline.replica.replay import build
from siftline.replica.storage import Storage
from siftline.snapshots.catalog import Snapshot


def changes_base(storage: Storage, history: History, amendment: Retraction | Relabel) -> bool:
    """Whether the trimmed or imported part of the model has something for it to change."""
    if isinstance(amendment, Retraction):
        wholes = [{"user"}, {"by"}] if amendment.erases else [{"label"}]
        if amendment.filters not in wholes:
            return False
    if not history.cuts:
        return False
    model, _ = build(storage, until=history.floor)
    for earlier in history.base_changes[history.floor]:
        if not _is_forget(earlier):  # one that was interrupted is not in the stored base yet
            model.amend(earlier)
    return model.amend(amendment)


def append_amendment(
    storage: Storage, amendment: Retraction | Relabel, repeated: bool = False
) -> int:
    """Block until it is durable, and return the position after it.

    `repeated` says whether a document that it takes back had a repeat when it was planned.
    """
    if len(encode(amendment)) > storage.journal.max_record_bytes:
        raise InputError("these are too many documents to forget at once; give fewer at a time")
    if amendment.base is not None and not storage.snapshots.bases(amendment.base):
        # A trim is under way or has died, and must not find its records changed.
        storage.snapshots.save(build(storage, until=amendment.base)[0].state(), base=True)
    if (
        isinstance(amendment, Retraction)
        and not amendment.keeps_rest
        and (repeated or _has_repeats(storage, amendment.end))
    ):
        completions = _completions(storage, amendment)
        for page in paged((each, document_size(each.label)) for each in completions):
            storage.journal.append(page)
    return storage.journal.append([amendment])


def rewrite_base(storage: Storage, forget: Retraction) -> list[Snapshot]:
    """Store the base without what a forget takes from it. Returns other pipelines' bases."""
    assert forget.base is not None
    model, _ = build(storage, until=forget.base)
    model.amend(forget)
    saved = storage.snapshots.save(model.state(), base=True)
    storage.snapshots.load(saved)
    foreign = []
    for base in storage.snapshots.bases(forget.base):
        if base.name == saved.name:
            continue
        if _fits(storage, base, model):
            storage.snapshots.discard(base)
        else:
            foreign.append(base)
    return foreign


def discard_outdated(storage: Storage, start: int, end: int) -> None:
    """Delete every pipeline's snapshots that lie between an amended label and the amendment."""
    for snapshot in storage.snapshots.find():
        if start < snapshot.position < end and not snapshot.base:
            storage.snapshots.discard(snapshot)


def _has_repeats(storage: Storage, start: int) -> bool:
    entries = storage.journal.entries(start, storage.journal.span().stop)
    return any(isinstance(record, Repeat) for _, record in entries)


def _completions(storage: Storage, retraction: Retraction) -> Iterator[Completion]:
    """A document for each repeat that will count once the label before it is taken back."""
    journal = storage.journal
    history = History(journal, retraction.start, journal.span().stop)
    documents = Cursor(journal, history.span.stop)
    taken_back: dict[tuple[bytes, str | None], int] = {}
    for position, label in history.standing_records():
        whole = position if isinstance(label, Label) else history.completions.get(position)
        key = label.identity, label.user
        if position < retraction.end and retraction.matches(label):
            if whole is not None:
                taken_back[key] = whole
            continue
        before = taken_back.pop(key, None)
        if isinstance(label, Repeat) and whole is None and (stored := documents.label_at(before)):
            completed = label.with_document(stored.document)
            yield Completion(position=position, label=completed, time=retraction.time)


def _is_forget(amendment: Retraction | Relabel) -> bool:
    return isinstance(amendment, Retraction) and amendment.erases


def _fits(storage: Storage, base: Snapshot, model: Model) -> bool:
    try:
        carry_over(storage.snapshots.load(base), model.pipeline)
    except UnavailableError:
        raise
    except StateError:
        return False
    return True
