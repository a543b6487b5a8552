"""What both journals, and both stores of snapshots, must do."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from siftline import Document
from siftline.errors import StateError
from siftline.journal import sqlite
from siftline.journal.base import PAGE_RECORDS
from siftline.journal.records import Completion, Cut, Label, Relabel, Retraction, Sample
from siftline.replica.storage import open_storage
from state.support import eventually, label, labels


@pytest.fixture
def storage(either):
    with open_storage(either()) as storage:
        yield storage


def stored(journal):
    span = journal.span()
    return [entry for entry in journal.entries(span.start, span.stop) if entry[1]]


def test_every_kind_of_record_is_there_for_the_next_reader(storage):
    mail = Document(raw=os.urandom(3 * 2**20), id="a")
    records = [
        Label(document=mail, identity=b"m" * 16, label="spam", by="zoë", time=1.5, source="t/0/1"),
        Sample(identity=b"s" * 16, fingerprint="f", ids=b"\1\0\0\0"),
        Retraction(identities=frozenset([b"m" * 16]), end=1, sources=("t/0/1",)),
        Cut(position=1),
    ]
    assert storage.journal.span() == range(0)
    assert storage.journal.append(records) == 4
    with open_storage(storage.config, read_only=True) as other:
        assert other.journal.id == storage.journal.id != ""
        assert stored(other.journal) == list(enumerate(records))


def test_amendments_are_all_records_but_labels_and_repeats(storage, monkeypatch):
    monkeypatch.setattr(sqlite, "_SCAN_RECORDS", 3)
    whole = label("type label", "label", "by", source="t/0/1", user="ann", id="7")
    others = [Completion(position=2, label=whole), Relabel(old="a", new="b"), Cut(position=1)]
    storage.journal.append([label("a"), whole, whole.as_repeat(), *others, label("b"), others[1]])
    assert list(storage.journal.amendments(0, 7)) == list(enumerate(others, 3))
    assert list(storage.journal.amendments(6, 8)) == [(7, others[1])]


@pytest.mark.parametrize("most", [1, 100])
def test_a_search_gives_all_records_about_the_documents_of_a_name(storage, monkeypatch, most):
    monkeypatch.setattr(sqlite, "_MOST_SOUGHT", most)
    named = [label("a", by="zoë"), label("b", user="zoë"), label("c", id="zoë")]
    same = [label("a", by="bob").as_repeat(), Completion(position=3, label=label("b", by="bob"))]
    storage.journal.append([*named, *same, *labels(5)])

    def found(name, *identities):
        return {at for at, _ in storage.journal.concerning(range(10), name, set(identities))}

    assert found("zoë") >= {0, 1, 2, 3, 4}
    assert found(None, named[1].identity) >= {1, 4}
    assert found(None) == set(range(10))
    if most > 1 and not storage.config.bootstrap:
        assert (len(found("zoë")), found("note"), found("\udc80")) == (5, set(), set())


def test_reading_and_polling_give_bounded_pages_from_any_position(storage):
    journal, records = storage.journal, labels(1200)
    assert journal.poll(0) == []
    journal.append(records)
    pages = list(journal.read(10, 1190))
    assert max(map(len, pages)) == PAGE_RECORDS
    assert [entry for page in pages for entry in page] == list(enumerate(records))[10:1190]
    for start in (0, 500, 3):
        polled = []

        def complete(polled=polled, start=start):
            polled += journal.poll(start + len(polled))
            return start + len(polled) == 1200

        eventually(complete)
        assert polled == list(enumerate(records))[start:]
    assert journal.known_end == 1200


def test_writers_at_once_lose_nothing_and_keep_their_own_order(storage):
    def write(author):
        for record in labels(15, author, at=1):
            storage.journal.append([record])

    with ThreadPoolExecutor() as threads:
        list(threads.map(write, "abcd"))
    positions, records = zip(*stored(storage.journal), strict=True)
    assert positions == tuple(range(60))
    for author in "abcd":
        assert [each for each in records if each.by == author] == labels(15, author, at=1)


def test_erasing_and_trimming_move_no_other_record(storage):
    journal, records = storage.journal, [*labels(5), label("secret"), *labels(2, "b")]
    journal.append(records)
    journal.erase({5})
    journal.trim(2)
    assert journal.span().start == 2
    left = [entry for entry in stored(journal) if entry[0] != 5]  # Kafka takes its time
    assert left == [entry for entry in enumerate(records) if entry[0] not in (0, 1, 5)]
    assert journal.append(labels(1)) == journal.span().stop >= 9


def test_a_store_holds_named_bytes(storage):
    store, large = storage.snapshots.store, os.urandom(1_500_000)
    store.put("one", b"old")
    store.put("two", large)
    store.put("one", b"new")
    assert (sorted(store.names()), store.get("one")) == (["one", "two"], b"new")
    store.delete("one")
    store.delete("one")
    assert (list(store.names()), store.get("two")) == (["two"], large)
    with pytest.raises(StateError):
        store.get("one")
